#include "trodden/maps.hpp"

namespace trodden::maps {

Chains chains(std::span<const Edge> edges, size_t node_count) {
  const auto arc_count = 2 * std::ssize(edges);
  const auto tail = [&](int64_t arc) { return edges[arc >> 1][arc & 1]; };
  // At a node with two arcs, either one gives the other out of their sum.
  std::vector<int64_t> degree(node_count), arc_sum(node_count);
  for (int64_t arc = 0; arc < arc_count; ++arc) {
    ++degree[tail(arc)];
    arc_sum[tail(arc)] += arc;
  }
  Chains found{{}, {0}};
  std::vector<bool> used(edges.size());
  for (const bool rings : {false, true}) {
    for (int64_t first = 0; first < arc_count; ++first) {
      if (used[first >> 1] || (!rings && degree[tail(first)] == 2)) continue;
      for (int64_t arc = first; !used[arc >> 1]; arc = arc_sum[tail(arc ^ 1)] - (arc ^ 1)) {
        used[arc >> 1] = true;
        found.arcs.push_back(arc);
        if (degree[tail(arc ^ 1)] != 2) break;
      }
      found.starts.push_back(std::ssize(found.arcs));
    }
  }
  return found;
}

}  // namespace trodden::maps
