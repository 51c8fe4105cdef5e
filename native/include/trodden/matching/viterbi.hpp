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
  double at_m;  // along the arc, where the road passes the anchor

  double offset_m;  // beyond the anchor's radius, this is only where the road was left for a yard
};

struct Path {
  std::vector<Visit> visits;
  std::vector<Position> positions;
};

Path most_likely_path(const Model& model, std::span<const Anchor> anchors);

}  // namespace trodden::matching
