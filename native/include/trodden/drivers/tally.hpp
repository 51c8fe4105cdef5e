// What a trip adds to its driver's and its vehicle's totals. The time is linear in the readings.
#pragma once

#include <algorithm>
#include <vector>

#include "trodden/drivers/speed.hpp"

namespace trodden::drivers {

// Even bins, of which the outermost take what lies beyond.
struct Axis {
  double low, high;
  int bins;

  // Without a branch. A NaN falls in the first bin.
  int bin(double value) const {
    const double place = (value - low) * (bins / (high - low));
    return static_cast<int>(std::min<double>(bins - 1, std::max(0.0, place)));
  }
};

inline constexpr Axis kSpeedAxis{0, 40, 20};                 // m/s
inline constexpr Axis kAccelerationAxis{-3.125, 3.125, 25};  // m/s²
inline constexpr Axis kRpmAxis{0, 6000, 24};
// The natural logarithm of rpm per m/s, in steps of 1%: from a long top gear to a lorry's first.
inline constexpr Axis kLogRatioAxis{3.0, 7.0, 400};

// Slower than this, a car is standing or creeping on a slipping clutch.
inline constexpr double kMovingMps = 2.0;

// Hard braking if the peak is negative, else hard acceleration.
struct Event {
  double time_s, duration_s, peak_mps2, from_mps, to_mps;
};

struct Driving {
  std::vector<double> seconds;  // [speed][acceleration]
  std::vector<Event> events;
  double distance_m = 0;
  // Time in steps that are too long to show how hard the pedals were pressed.
  double sparse_s = 0;
  // Time faster than cars go, which is in no bin.
  double too_fast_s = 0;
};

Driving tally_driving(const Signal& signal);

// The rows of Engine::by_ratio.
enum RatioRow {
  kSteadyS,       // time moving with a steady ratio
  kSweepMps,      // speed gained or lost in that time
  kUpshifts,      // shifts from this ratio to a longer one,
  kUpshiftRpm,    // and the sum of the rpm before them
  kDownshifts,    // likewise,
  kDownshiftRpm,  // to a shorter one
  kRatioRows
};

struct Engine {
  std::vector<double> seconds;   // [speed][rpm]
  std::vector<double> by_ratio;  // [RatioRow][ratio]
};

// The signal must have rpm.
Engine tally_engine(const Signal& signal);

}  // namespace trodden::drivers
