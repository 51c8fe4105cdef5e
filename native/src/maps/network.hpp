// A graph that can grow, with its arcs linked by node and its edges indexed by place.
#pragma once

#include <unordered_map>

#include "trodden/maps.hpp"

namespace trodden::maps {

inline constexpr int32_t kNone = -1;

// A point of a line, as it is compared with arcs.
struct Sample {
  Point at, heading;
  Support support;
  double rarity;  // its passes to the power of minus the tail
};

class Network {
 public:
  // No edge further than this from a point is found near it.
  static constexpr double kSearchM = 40;

  Network(Graph graph, const Costs& costs);

  const Graph& graph() const { return graph_; }
  Graph release() { return std::move(graph_); }
  int32_t edge_count() const { return static_cast<int32_t>(graph_.edges.size()); }
  int32_t tail(int32_t arc) const { return graph_.edges[arc >> 1][arc & 1]; }
  int32_t head(int32_t arc) const { return tail(arc ^ 1); }
  Point place(int32_t node) const { return graph_.nodes[node]; }
  int32_t first_arc(int32_t node) const { return first_arc_[node]; }
  int32_t next_arc(int32_t arc) const { return next_arc_[arc]; }
  bool is_open(int32_t arc) const { return !(arc & 1 && graph_.one_way[arc >> 1]); }
  bool is_dead_end(int32_t node) const { return next_arc(first_arc(node)) == kNone; }
  int32_t nearer_end(int32_t arc, Point p) const;
  double distance_m(int32_t arc, Point p) const;
  double offset_m(int32_t edge, Point p) const;

  Sample sample(LineView line, size_t index, Support support) const;
  double reach_m2(int32_t edge, const Sample& sample) const;
  double cost(int32_t arc, const Sample& sample) const;

  template <class Visit>
  void each_edge_near(Point p, Visit visit) const {
    for (const double east : {-kSearchM, kSearchM}) {
      for (const double north : {-kSearchM, kSearchM}) {
        const auto found = cells_.find(cell(p + Point{east, north}));
        if (found == cells_.end()) continue;
        for (const int32_t edge : found->second) {
          const Point away = shapes_[edge].middle - p;
          if (dot(away, away) < kSearchM * kSearchM) visit(edge);
        }
      }
    }
  }

  int32_t add_node(Point p);
  // The arc between two different nodes, which is added if there is none.
  int32_t link(int32_t from, int32_t to, Support support);
  // Counts a further pass along the edge, and moves it to the mean of its passes.
  void pull(int32_t edge, const Sample& sample);

 private:
  struct Shape {
    Point middle, heading;
    double half_m, commonness;  // its passes to the power of the tail
  };

  static int64_t cell(Point p);
  void measure(int32_t edge);
  void index(int32_t edge);

  Graph graph_;
  Costs costs_;
  std::vector<Shape> shapes_;
  std::vector<int32_t> first_arc_, next_arc_;
  std::unordered_map<int64_t, std::vector<int32_t>> cells_;
};

inline double Network::reach_m2(int32_t edge, const Sample& sample) const {
  const Support& own = graph_.support[edge];
  const double widening = std::max(1.0, shapes_[edge].commonness * sample.rarity);
  return costs_.sigmas * costs_.sigmas *
         (own.scatter_m2 * widening + sample.support.scatter_m2 + own.doubt_m2 +
          sample.support.doubt_m2);
}

inline double Network::cost(int32_t arc, const Sample& sample) const {
  // However wide a path is, it does not reach far beyond its end.
  constexpr double kBeyondM2 = 15 * 15;
  const Shape& shape = shapes_[arc >> 1];
  const Point away = sample.at - shape.middle;
  const double aside = cross(shape.heading, away);
  const double beyond = std::max(0.0, std::abs(dot(shape.heading, away)) - shape.half_m);
  const double cosine = dot(shape.heading, sample.heading) * (arc & 1 ? -1 : 1);
  return aside * aside / reach_m2(arc >> 1, sample) + beyond * beyond / kBeyondM2 +
         costs_.heading * (1 - cosine);
}

}  // namespace trodden::maps
