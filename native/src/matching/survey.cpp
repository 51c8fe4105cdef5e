#include "trodden/matching/survey.hpp"

#include <algorithm>
#include <numbers>
#include <tuple>
#include <utility>

namespace trodden::matching {
namespace {

// An arc's bearing is taken over this length, past the kinks with which junctions are drawn.
constexpr double kBearingM = 10;
// In telling how a road runs on, to keep its name or its tags makes up for so many 256ths of a
// turn.
constexpr int kSameNameBonus = 24, kSameKindBonus = 12;
// No road runs on through a junction of more arcs than this, and no dead end gets more breaks.
constexpr size_t kMostArcs = 16, kMostBreaks = 3;
// A break leads from a dead end this far ahead, within the angle, or the short way in any
// direction.
constexpr double kBreakAheadM = 30, kBreakCosine = 0.8, kBreakAnywhereM = 3;
// It leads further, and more nearly straight on, to a dead end of the same name and kind.
constexpr double kSameRoadM = 90, kSameRoadCosine = 0.97;
constexpr int kSameRoadTurn = 16;

uint8_t bearing(const Shape& shape, const Frame& nearby) {
  const Point ahead = nearby.moved_to(lon_lat(shape.place(0))).xy(shape.lon_lat_at(kBearingM));
  return static_cast<uint8_t>(std::lround(std::atan2(ahead.x, ahead.y) * 128 / std::numbers::pi));
}

// The frame's origin is the shape's first point.
std::pair<double, double> bends_and_bulge_m(const Shape& shape, const Frame& frame) {
  const Point end = frame.xy(shape.place(shape.size() - 1));
  double bends = 0, bulge_m = 0;
  Point before{0, 0};
  for (size_t i = 1; i + 1 < shape.size(); ++i) {
    const Point here = frame.xy(shape.place(i));
    const Point in = here - std::exchange(before, here), out = frame.xy(shape.place(i + 1)) - here;
    bends += sharpness(std::atan2(cross(in, out), dot(in, out)) * 2 / std::numbers::pi);
    bulge_m = std::max(bulge_m, norm(here - end * nearest_share(here, {0, 0}, end)));
  }
  return {bends, bulge_m};
}

std::vector<ArcSummary> summaries(const Graph& graph, const Labels& labels) {
  std::vector<ArcSummary> arcs(labels.arc_junctions.size());
  Frame frame = Frame::at({0, 0});
  for (uint32_t edge = 0; 2 * edge < arcs.size(); ++edge) {
    const Shape shape = graph.shape(2 * edge);
    frame = frame.moved_to(lon_lat(shape.place(0)));
    const auto [bends, bulge_m] = bends_and_bulge_m(shape, frame);
    for (const Arc arc : {2 * edge, 2 * edge + 1}) {
      ArcSummary& summary = arcs[arc];
      summary.end = shape.place(is_forward(arc) ? shape.size() - 1 : 0);
      summary.length_m = shape.length_m();
      summary.bends_per_km =
          std::min<double>(1e4 * bends / std::max(shape.length_m(), 1.0), UINT16_MAX);
      summary.kind = 2 * labels.edge_kinds[edge] + !is_forward(arc);
      const uint32_t* nexts = &labels.junction_starts[labels.arc_junctions[reversed(arc)]];
      summary.first_next = nexts[0];
      summary.next_count = std::min<uint32_t>(nexts[1] - nexts[0], UINT16_MAX);
      summary.start_bearing = labels.arc_bearings[arc];
      summary.end_bearing = labels.arc_bearings[reversed(arc)] + 128;
      summary.bulge_m = std::min<double>(std::ceil(bulge_m), UINT8_MAX);
    }
  }
  for (const uint64_t turn : graph.banned_turns) arcs[turn >> 32].has_bans = true;
  return arcs;
}

// The arc that is most like a continuation of this one.
Arc likeliest_after(const Graph& graph, const Labels& labels, Arc from) {
  std::pair<int, Arc> best{INT32_MAX, kNone};
  if (graph.after(from).size() > kMostArcs) return kNone;
  for (const Arc to : graph.after(from)) {
    if (to == reversed(from)) continue;
    const auto shares = [&](auto values) { return values[edge_of(from)] == values[edge_of(to)]; };
    const auto turn =
        static_cast<int8_t>(graph.arcs[to].start_bearing - graph.arcs[from].end_bearing);
    const int bonus =
        kSameNameBonus * shares(labels.edge_names) + kSameKindBonus * shares(labels.edge_kinds);
    best = std::min(best, {std::abs(turn) - bonus, to});
  }
  return best.second;
}

// Adds the breaks to and from the dead end at which an arc arrives.
void add_breaks(const Graph& graph, const Labels& labels, Arc arc, const Frame& frame,
                std::vector<MapBreak>& breaks) {
  const double angle = graph.arcs[arc].end_bearing * std::numbers::pi / 128;
  const Point ahead{std::sin(angle), std::cos(angle)};
  const uint32_t start = graph.arcs[reversed(arc)].first_next;
  std::vector<std::tuple<double, uint32_t, double>> found;
  for (const uint32_t edge : graph.edges_near(frame, kSameRoadM)) {
    if (graph.arcs[2 * edge].first_next == start) continue;
    if (graph.arcs[2 * edge + 1].first_next == start) continue;
    const Point from = frame.xy(graph.arcs[2 * edge + 1].end),
                to = frame.xy(graph.arcs[2 * edge].end);
    const auto resumes = [&](Arc other, Point place) {
      const auto turn =
          static_cast<int8_t>(graph.arcs[other].start_bearing - graph.arcs[arc].end_bearing);
      return graph.after(reversed(other)).size() == 1 && std::abs(turn) < kSameRoadTurn &&
             dot(place, ahead) > kSameRoadCosine * norm(place);
    };
    const bool is_same_road = labels.edge_names[edge] == labels.edge_names[edge_of(arc)] &&
                              labels.edge_kinds[edge] == labels.edge_kinds[edge_of(arc)] &&
                              (resumes(2 * edge, from) || resumes(2 * edge + 1, to));
    const double reach_m = is_same_road ? kSameRoadM : kBreakAheadM;
    if (graph.least_distance_m(2 * edge, from, to) > reach_m) continue;
    const Nearest nearest = nearest_on(graph.shape(2 * edge), frame);
    const double gap_m = std::sqrt(nearest.distance_m2);
    const bool is_ahead = dot(nearest.xy, ahead) > kBreakCosine * gap_m;
    if (gap_m <= (is_ahead ? reach_m : kBreakAnywhereM)) {
      found.emplace_back(gap_m, edge, nearest.at_m);
    }
  }
  std::ranges::sort(found);
  found.resize(std::min(found.size(), kMostBreaks));
  for (const auto& [gap_m, edge, at_m] : found) {
    for (const Arc other : {2 * edge, 2 * edge + 1}) {
      const float other_m = is_forward(other) ? at_m : graph.arcs[other].length_m - at_m;
      breaks.push_back({arc, other, graph.arcs[arc].length_m, other_m, static_cast<float>(gap_m)});
      breaks.push_back({other, reversed(arc), other_m, 0, static_cast<float>(gap_m)});
    }
  }
}

}  // namespace

Survey survey(std::span<const Place> points, std::span<const uint32_t> edge_starts) {
  Survey result{std::vector<float>(points.size()), {}, {}};
  Frame frame = Frame::at({0, 0});
  for (uint32_t edge = 0; edge + 1 < edge_starts.size(); ++edge) {
    const uint32_t first = edge_starts[edge], end = edge_starts[edge + 1];
    double along_m = 0;
    for (uint32_t i = first + 1; i < end; ++i) {
      frame = frame.moved_to(lon_lat(points[i - 1]));
      result.point_along_m[i] = along_m += norm(frame.xy(points[i]));
      index_piece(frame.origin, lon_lat(points[i]), edge, result.cells);
    }
    for (const bool forward : {true, false}) {
      const Shape shape(points.subspan(first, end - first), &result.point_along_m[first], forward);
      result.arc_bearings.push_back(bearing(shape, frame));
    }
  }
  auto& cells = result.cells;
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return result;
}

Connections connect(Graph graph, const Labels& labels) {
  Connections result{summaries(graph, labels), {}, boxes_of_cells(graph)};
  auto& [arcs, breaks, cell_boxes] = result;
  graph.arcs = arcs;
  graph.cell_boxes = cell_boxes;
  Frame frame = Frame::at({0, 0});
  for (Arc arc = 0; arc < arcs.size(); ++arc) {
    // A road runs on only if it does so from both sides.
    const Arc next = likeliest_after(graph, labels, arc);
    const bool is_mutual =
        next != kNone && likeliest_after(graph, labels, reversed(next)) == reversed(arc);
    arcs[arc].straight_on = is_mutual ? next : kNone;
    if (graph.after(arc).size() == 1) {
      add_breaks(graph, labels, arc, frame = frame.moved_to(lon_lat(arcs[arc].end)), breaks);
    }
  }
  // Two arcs have one break at most, so that a route's arcs tell which it took.
  std::ranges::sort(breaks, {},
                    [](const MapBreak& b) { return std::tuple(b.from, b.to, b.gap_m); });
  const auto arcs_of = [](const MapBreak& b) { return std::pair(b.from, b.to); };
  breaks.erase(std::ranges::unique(breaks, {}, arcs_of).begin(), breaks.end());
  for (const MapBreak& each : breaks) arcs[each.from].has_breaks = true;
  return result;
}

}  // namespace trodden::matching
