#include "trodden/matching/nearest.hpp"

#include <algorithm>

namespace trodden::matching {

// The search starts within this distance, and widens until it has found enough.
constexpr double kFirstRadiusM = 50;

std::vector<NearPlace> nearest_places(const Graph& graph, LonLat place, size_t count,
                                      double radius_m) {
  const Frame frame = Frame::at(place);
  std::vector<NearPlace> found;
  for (double within_m = std::min(kFirstRadiusM, radius_m);;
       within_m = std::min(4 * within_m, radius_m)) {
    found.clear();
    for (const uint32_t edge : graph.edges_near(frame, within_m)) {
      if (graph.cost(2 * edge).lacks_access) continue;
      const Shape shape = graph.shape(2 * edge);
      const Nearest nearest = nearest_on(shape, frame);
      if (nearest.distance_m2 > within_m * within_m) continue;
      const int64_t point = graph.edge_starts[edge] + shape.piece_at(nearest.at_m);
      found.push_back({frame.lon_lat(nearest.xy), std::sqrt(nearest.distance_m2), edge, point});
    }
    if (found.size() >= count || within_m >= radius_m) break;
  }
  std::ranges::stable_sort(found, {}, &NearPlace::offset_m);
  found.resize(std::min(found.size(), count));
  return found;
}

}  // namespace trodden::matching
