// What is worked out once for a network, so that searches are quick.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// The arrays that follow from the edges' points. Each edge must have two or more.
struct Survey {
  std::vector<float> point_along_m;
  std::vector<uint8_t> arc_bearings;
  std::vector<uint64_t> cells;
};

Survey survey(std::span<const Place> points, std::span<const uint32_t> edge_starts);

// What a network says of its edges and arcs, besides what a Graph holds.
struct Labels {
  std::span<const uint32_t> edge_kinds, edge_names, arc_junctions, junction_starts;
  std::span<const uint8_t> arc_bearings;
};

// The arrays that follow from how the edges meet.
struct Connections {
  std::vector<ArcSummary> arcs;
  std::vector<MapBreak> breaks;
  std::vector<Box> cell_boxes;
};

// The graph's `banned_turns` must be those of all profiles. Its `costs` are not read, nor the
// arrays that this makes.
Connections connect(Graph graph, const Labels& labels);

}  // namespace trodden::matching
