// Mending the ordinary faults in a recording's fixes, whatever its format.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::clean {

// A column has one value for each row, NaN where absent; or is empty if the file has no such thing.
struct RawTrack {
  size_t rows;
  std::span<const double> lon, lat, time_s;
  std::span<const int64_t> pauses;  // The rows at which it resumes, rising.
  double earliest_s, latest_s;      // Times outside these are impossible.
};

// A kind of fault, and mostly how many fixes had it. formats/tracks/clean.py has a sentence for
// each.
struct Finding {
  const char* fault;
  double amount;
};

// `places` and the times are each empty, or have a value for each of `rows`. Times never fall.
struct Fixes {
  std::vector<int64_t> rows{};
  std::vector<LonLat> places{};
  std::vector<double> time_s{};
  std::vector<double> clock_shift_s{};  // What was added to each time where the clock stepped.
  std::vector<double> time_error_s{};   // How wrong each time may be where some are estimates.
  std::vector<int64_t> pauses{};
  std::vector<Finding> findings{};
};

// The fixes worth keeping, in order. If most positions are out of range there are none, and the
// findings are `out_of_range` with the first one's row and `lon` or `lat` with its value. Takes
// linear time, or n log n if times are out of order.
Fixes fixes(const RawTrack& recording);

// A sensor's values at `rows`, NaN where they stand for "unknown"; empty if all do.
std::vector<double> readings(std::string_view name, std::span<const double> values,
                             std::span<const int64_t> rows);

}  // namespace trodden::clean
