// What happened in a dirty recording: which fixes are real, where it stood still, and how far it
// went. docs/recordings.md describes the method.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::recordings {

struct Parameters {
  // Outliers. No step is faster than the sport's top speed unless the steps beside it are too.
  double top_mps = 300;
  // A stated accuracy worse than this comes from a mast.
  double coarse_m = 250;
  // A step is surprising if it is longer than ordinary noise, plus a multiple of the pace beside
  // it, plus a dash whose speed grows with the time that there was for it.
  double noise_m = 15;
  double pace_ratio = 3;
  double dash_mps = 3;
  double dash_mps2 = 0.05;
  // It is impossible if it is this much longer again, even at the acceleration of a vehicle.
  double leap_m = 60;
  double leap_mps2 = 1.5;
  // The fixes that it is worth dropping to be rid of a step e times as long as is unsurprising.
  double surprise_fixes = 10;

  // Smoothing. The share of a stated accuracy that neighbouring fixes do not have in common.
  double unshared_error = 0.35;
  // More scatter than this, unless it is stated, is taken for the turns between sparse fixes.
  double max_scatter_m = 50;
  // Fixes this sparse hide their scatter while they move, so it is held near the usual one.
  double sparse_s = 15;
  double usual_error_m = 5;
  // The usual acceleration, as the share of the pace by which the velocity changes in a second.
  double agility_per_s = 0.05;
  // Jitter adds little to a length of this many errors, so to smooth further only cuts corners.
  double smoothing_errors = 3;

  // Stops. Nobody travels more slowly than this.
  double slowest_mps = 0.3;
  // A stop holds the fixes within this of its centre, plus their error, plus the drift so far.
  double stop_m = 2;
  double drift_mps = 0.1;
  double max_drift_m = 20;
  // A stop this long is a stay: longer than most waits for a bus.
  double stay_s = 600;
  // Indoors a stay's fixes wander, by up to this much on each axis. They are told from travel if,
  // for this long, their steps follow each other with no more than this correlation.
  double max_wander_m = 75;
  double wander_s = 1200;
  double aimless_correlation = 0.1;

  // Gaps. A silence is a gap if it lasts both this many usual steps and this long.
  double gap_steps = 4;
  double gap_s = 10;

  // Ascent. Elevations are averaged over this length, and a smaller rise or dip is noise.
  double climb_window_m = 60;
  double rise_m = 2.5;
  // So is one below this many times the mean difference between the readings and their average.
  double rise_errors = 2;
};

// Times never fall. They and the accuracies are each empty, or have a value for each place, with
// NaN for an accuracy that is not stated. `pauses` are the fixes at which recording resumed,
// rising.
struct Fixes {
  std::span<const LonLat> places;
  std::span<const double> time_s{}, accuracy_m{};
  std::span<const int64_t> pauses{};
};

// The indices of the fixes that are no outliers, rising; at least one, unless there are no fixes.
// This is the first stage of `motion`, and much the quickest. Linear time.
std::vector<int64_t> real_fixes(const Fixes& fixes, const Parameters& parameters = {});

// What happened between two real fixes.
enum Step : uint8_t {
  moving,
  still,
  gap,    // it moved while the signal was lost
  pause,  // the recorder was stopped
  leap,   // nothing can have made this step, and the track does not come back
};

// A value for each real fix, and in `steps` for each but the last.
struct Motion {
  std::vector<int64_t> kept;
  std::vector<LonLat> places;   // smoothed, and all at the centre during a stop
  std::vector<double> error_m;  // the scatter of the fix as sent: one sigma on each axis
  std::vector<double> along_m;  // pauses and leaps add nothing
  std::vector<uint8_t> steps;
  std::vector<uint8_t> staying;  // whether the fix is part of a stay
};

// Without times nothing is smoothed and nothing stops. Linear time.
Motion motion(const Fixes& fixes, const Parameters& parameters = {});

// Only the `kept`, `error_m` and `steps` of that, the errors not raised where fixes are sparse.
Motion steps_of(const Fixes& fixes, const Parameters& parameters);

// These fields of a Motion, for fixes in metres on a plane. That takes half the time.
struct PlaneMotion {
  std::vector<int64_t> kept;
  std::vector<Point> points;
  std::vector<uint8_t> steps;
};
PlaneMotion motion_on_plane(std::span<const Point> points, std::span<const double> time_s);

struct Climb {
  double ascent_m, descent_m;
};

// `along_m` never falls, and has a value for each elevation, of which NaN are passed over.
// Ascent less descent is the difference between the ends. Linear time.
Climb climb(std::span<const double> along_m, std::span<const double> ele_m,
            const Parameters& parameters = {});

// The profile that `climb` reads: distance (x) and averaged elevation (y), once for each place that
// has a reading.
std::vector<Point> smoothed_profile(std::span<const double> along_m, std::span<const double> ele_m,
                                    const Parameters& parameters = {});

}  // namespace trodden::recordings
