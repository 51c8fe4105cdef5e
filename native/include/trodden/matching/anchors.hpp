// The fixes that stand for a track, and how far the traveller probably went between them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/noise.hpp"

namespace trodden::matching {

// All that stays the same while one track is matched.
struct Model {
  const Graph& graph;
  const Parameters& parameters;
  Pace pace;
  Noise noise;
};

// A fix, the mean of a few, or a whole stop, at which the matcher weighs its hypotheses. Fixes
// between anchors share their errors, so they would cost time and add little evidence.
struct Anchor {
  Frame frame;  // whose origin is the anchor
  Point xy;
  uint32_t fix, last_fix;  // among the usable ones. They differ at a stop.
  double time_s, leave_s;  // of those two
  double scatter_m2;
  double radius_m;  // no road beyond this is a candidate
  // Since the anchor before: the straight distance, and the distance probably travelled.
  double chord_m = 0, advance_m = 0, advance_m2 = 0;
  double hiding = 0;    // from 0 where the fixes show each turn, to 1 where they could hide any
  double hidden_m = 0;  // how much further than the chord the traveller may have gone unseen
  bool is_after_gap = false, is_stay = false;
};

// The first and the last fix always belong to anchors. There must be a fix.
std::vector<Anchor> choose_anchors(const Model& model, const recordings::Fixes& recording,
                                   std::span<const Fix> fixes);

}  // namespace trodden::matching
