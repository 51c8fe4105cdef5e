// A track made ready for matching: what its noise is like, and which fixes stand for it.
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

// How fast a profile's travellers go.
struct Pace {
  double brisk_mps, top_mps;
};

struct Fix {
  Point xy;  // unrolled step by step, so only differences between fixes close together are true
  double time_s;
  uint32_t index;  // in the recording
};

// The recording's fixes, but for those that leap away and back. Missing times are made up.
std::vector<Fix> usable_fixes(const Recording& recording, Pace pace);

// A fix's error on each axis is a drift that changes slowly, plus a scatter that is new each time.
struct Noise {
  double drift_m, scatter_m;
  // The share of the variance that shows in the track itself. The rest is allowed for the map.
  double evident_share = 1;

  double total_m() const { return std::sqrt(drift_m * drift_m + scatter_m * scatter_m); }
};

// A receiver's error wanders as satellites and reflections change, over about this long.
inline constexpr double kDriftTimeS = 30;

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
