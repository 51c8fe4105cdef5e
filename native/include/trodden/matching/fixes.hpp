// A recording made ready for matching.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/graph.hpp"
#include "trodden/matching/parameters.hpp"
#include "trodden/recordings.hpp"

namespace trodden::matching {

// What happened between a fix and the one before it.
enum class Movement : uint8_t { kMoved, kStood, kUnseen };

struct Fix {
  Point xy;  // unrolled step by step, so only differences between fixes close together are true
  double time_s;
  uint32_t index;  // in the recording
  Movement before;
};

// The real fixes, as the model of a recording finds them. Missing times are made up.
std::vector<Fix> usable_fixes(const recordings::Fixes& recording, Pace pace,
                              const Parameters& parameters);

}  // namespace trodden::matching
