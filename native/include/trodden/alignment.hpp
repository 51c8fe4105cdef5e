// Passes laid alongside a line by DTW, so that laps, hairpins and out-and-backs stay apart.
//
// Lines and passes must have at least two points, evenly spaced a few metres apart. Tables have one
// row for each pass and one column for each point of the line. Time and memory are linear.
#pragma once

#include "trodden/dtw.hpp"

namespace trodden {

// A view of an EvenPass. A point's interpolation error says how far the true path may be from it
// for want of fixes.
struct Trace {
  LineView points;
  std::span<const double> interpolation_m;
};

// Beyond this interpolation error, a point says little: a chord between sparse fixes cuts corners.
inline constexpr double kTrustedInterpolationM = 5;

// What interpolation error adds to a point's variance. It grows faster than the square, since the
// long chords of all passes cut the same corner and their errors do not cancel.
inline double interpolation_variance(double interpolation_m) {
  const double squared = interpolation_m * interpolation_m;
  return squared * (1 + squared / (kTrustedInterpolationM * kTrustedInterpolationM));
}

// Where one pass puts one point of the line. `position` is a fractional index into the pass.
struct Vote {
  Point at;
  double interpolation_m, position;
};

std::vector<Vote> votes(LineView line, std::span<const Trace> passes);

// How one pass and one point of the line lie to each other. Points between sparse fixes, or beyond
// the other line's ends, say nothing and are not counted.
struct Gap {
  float offset_m;    // from the point to the pass, positive where the pass is to the left
  float count;       // 1 or 0
  float back_sum_m;  // from the points of the pass that are nearest to this one, to the line
  float back_count;
};

std::vector<Gap> gaps(LineView line, std::span<const Trace> passes);

// Two lines side by side.
struct Alignment {
  dtw::Path path;
  std::vector<double> apart_m;   // for each step, the longer of the two ways to the other line
  std::vector<double> offset_m;  // for each point of the first line, as in a Gap
};

Alignment align(LineView first, LineView second);

}  // namespace trodden
