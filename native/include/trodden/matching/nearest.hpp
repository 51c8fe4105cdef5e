// The roads that are nearest to one place.
#pragma once

#include <vector>

#include "trodden/matching/graph.hpp"

namespace trodden::matching {

struct NearPlace {
  LonLat place;
  double offset_m;
  int64_t edge;
  int64_t point;  // the network's point at which the straight piece that holds the place starts
};

// The nearest place on each of up to `count` edges within the radius that the profile may use,
// nearest first.
std::vector<NearPlace> nearest_places(const Graph& graph, LonLat place, size_t count,
                                      double radius_m);

}  // namespace trodden::matching
