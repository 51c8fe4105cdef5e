// A recording made ready for matching.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// The times, which must never fall, and the accuracies are each empty or one for each place.
struct Recording {
  std::span<const LonLat> places;
  std::span<const double> time_s, accuracy_m;
};

// How a profile's travellers behave. `domain/profiles.py` describes each field.
struct Pace {
  double brisk_mps, top_mps, minor_road_weight, leave_cost;
};

struct Fix {
  Point xy;  // unrolled step by step, so only differences between fixes close together are true
  double time_s;
  uint32_t index;  // in the recording
};

// The recording's fixes, but for those that leap away and back. Missing times are made up.
std::vector<Fix> usable_fixes(const Recording& recording, Pace pace);

}  // namespace trodden::matching
