// The most likely route through a track's anchors.
#pragma once

#include <span>
#include <vector>

#include "trodden/matching/anchors.hpp"
#include "trodden/matching/routes.hpp"

namespace trodden::matching {

// One pass over an arc, or one spell off the road.
struct Visit {
  Arc arc;
  Entry entry;
  double probability;
};

// Where on the route an anchor was. Outliers have no position.
struct Position {
  uint32_t anchor, visit;
  double at_m;    // along the arc
  double left_m;  // of the road, to the anchor
  double offset_m;
};

struct Path {
  std::vector<Visit> visits;
  std::vector<Position> positions;
};

Path most_likely_path(const Graph& graph, std::span<const Anchor> anchors, Noise noise, Pace pace);

}  // namespace trodden::matching
