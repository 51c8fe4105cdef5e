// The fixes that stand for a track, and how far the traveller probably went between them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/noise.hpp"

namespace trodden::matching {

// A fix, or the mean of a few, at which the matcher weighs its hypotheses. Fixes between anchors
// share their errors, so they would cost time and add little evidence.
struct Anchor {
  Frame frame;  // whose origin is the anchor
  Point xy;
  double time_s;
  uint32_t fix;  // among the usable ones
  double scatter_m2;
  double radius_m;  // no road beyond this is a candidate
  // Since the anchor before: the straight distance, and the distance probably travelled.
  double chord_m = 0, advance_m = 0, advance_m2 = 0;
};

// The first and the last fix are always anchors. There must be a fix.
std::vector<Anchor> choose_anchors(const Recording& recording, std::span<const Fix> fixes,
                                   Noise noise);

}  // namespace trodden::matching
