// A clean speed signal from readings at any rate. Times are finite seconds that never fall.
#pragma once

#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::drivers {

// At most one reading a second. A step leads from a reading to the next.
struct Signal {
  std::vector<double> time_s, speed_mps;
  // Empty without an engine's readings, and NaN where one is missing.
  std::vector<double> rpm;
  // One for each step: NaN where the step is a gap or part of a spike.
  std::vector<double> acceleration_mps2;
};

// From a speedometer or a receiver's own speeds. A NaN or a negative value is a missing reading.
// rpm is empty or as long as the others.
Signal clean_speeds(std::span<const double> time_s, std::span<const double> speed_mps,
                    std::span<const double> rpm);

// From the distances between fixes.
Signal clean_positions(std::span<const double> time_s, std::span<const LonLat> places);

}  // namespace trodden::drivers
