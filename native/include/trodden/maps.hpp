// A path network that grows as lines are traced over it. docs/maps.md describes the method.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "trodden/lines.hpp"

namespace trodden::maps {

// A track redrawn at even steps, with its jitter averaged out and its cut corners put back.
struct Course {
  Line points;
  std::vector<double> doubt_m;        // how wrong each may be for lying between fixes
  std::vector<double> fix_positions;  // for each point, a fractional index into the fixes
};

// There must be a fix. Linear time.
Course course(LineView fixes, double step_m);

// What stands behind an edge, or behind a point that is traced.
struct Support {
  float passes;
  float scatter_m2;  // the variance of the passes across the line
  float doubt_m2;    // that of the line itself, from the want of fixes near it
};

// Edges are about a step long. An arc is twice an edge's index, and one more against the edge.
using Edge = std::array<int32_t, 2>;
struct Graph {
  Line nodes;
  std::vector<Edge> edges;
  std::vector<Support> support;
  std::vector<uint8_t> one_way;
};

// Line i has the points from starts[i] up to starts[i + 1], which are about a step apart.
struct Lines {
  LineView points;
  std::span<const Support> support;
  std::span<const int64_t> starts;
};

// A point off the network costs 1, and one on an arc the square of its distance over the reach:
//   reach² = sigmas² (arc's scatter × max(1, its passes / the point's)^tail + the point's scatter
//                     + both doubts)
struct Costs {
  double sigmas;
  double tail;
  double heading;  // times one less the cosine of the angle between the line and the arc
  double leave;    // of leaving the network or joining it, and of turning round
};

struct Tracing {
  Graph graph;
  std::vector<int32_t> arcs;    // of each point, or -1 off the network
  std::vector<float> offset_m;  // of each point, to the left of its edge
  // Each line and edge, once for every time that the one runs along the other.
  std::vector<int32_t> route_lines, route_arcs;
};

// Matches the lines in turn, by Viterbi's algorithm. With `grow`, what is off the network is added
// to it, joined at its ends and wherever it crosses. Time is linear in the number of points.
Tracing trace(Graph graph, const Lines& lines, const Costs& costs, bool grow);

// The runs of arcs between the nodes that do not have two edges, and the rings that have none.
struct Chains {
  std::vector<int64_t> arcs, starts;
};
Chains chains(std::span<const Edge> edges, size_t node_count);

}  // namespace trodden::maps
