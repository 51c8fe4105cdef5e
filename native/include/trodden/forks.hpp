// The parts of asking whether passes take one path or two. Tables have a row for each pass and a
// column for each point of a line, and `weights` has a value for each pass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trodden {

// A stretch that the passes may take two ways.
struct Swing {
  int64_t start, stop;
  double usual_m2;               // the variance of the heights on most stretches of this length
  std::vector<double> height_m;  // of each pass; NaN if it has no fix there or is left out
};

// How far each pass swings out and back, as half a sine wave over six blocks of points, wherever
// the swings vary more than on either side. The blocks start at `block` points and grow by half.
// The heights are generalised least squares under a drift with `correlation` from point to point.
std::vector<Swing> swings(std::span<const double> offset_m, std::span<const bool> at_fix,
                          std::span<const bool> on_path, std::span<const double> weights,
                          double correlation, double block);

// Values from Student's t, whose variances are known but for a common scale.
struct Sample {
  std::span<const double> values;  // NaN for none
  std::span<const double> counts, variances;
};

struct MixtureModel {
  double degrees_of_freedom;
  double usual_scale, usual_count;  // the scale's prior, as so many more values
  double least_scale;
  double upper_mean;  // NaN unless it is known
  int iterations;
};

struct Groups {
  double evidence;  // the log-likelihood that a second group adds
  double apart;
  std::vector<uint8_t> upper;
};

// Fits one group and two by EM, and starts the two from Otsu's cut.
Groups two_groups(const Sample& sample, const MixtureModel& model);

}  // namespace trodden
