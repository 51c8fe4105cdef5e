// A clean speed signal from readings at any rate. Times are finite seconds that never fall.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::drivers {

// Numbers that stay the caller's until they have to change. Most recordings need no cleaning, and
// fresh memory for a copy of a long one costs more than all the counting.
class Readings {
 public:
  Readings() = default;
  explicit Readings(std::span<const double> given) : given_(given) {}
  explicit Readings(std::vector<double> own) : own_(std::move(own)) {}

  std::span<const double> values() const { return own_.empty() ? given_ : own_; }
  bool is_given() const { return own_.empty() && !given_.empty(); }
  std::vector<double>& own() {
    if (is_given()) own_.assign(given_.begin(), given_.end());
    return own_;
  }

 private:
  std::span<const double> given_;
  std::vector<double> own_;
};

// At most one reading a second. A step leads from a reading to the next.
struct Signal {
  Readings time_s, speed_mps;
  // Empty without an engine's readings, and NaN where one is missing.
  Readings rpm;
  // One for each step: NaN where the step is a gap or part of a spike.
  std::vector<double> acceleration_mps2;
};

// From a speedometer or a receiver's own speeds. A NaN or a negative value is a missing reading.
// rpm is empty or as long as the others. The signal may refer to all three.
Signal clean_speeds(std::span<const double> time_s, std::span<const double> speed_mps,
                    std::span<const double> rpm);

// From the distances between fixes.
Signal clean_positions(std::span<const double> time_s, std::span<const LonLat> places);

}  // namespace trodden::drivers
