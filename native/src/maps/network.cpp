#include "network.hpp"

namespace trodden::maps {

Network::Network(Graph graph, const Costs& costs)
    : graph_(std::move(graph)), costs_(costs), first_arc_(graph_.nodes.size(), kNone) {
  for (int32_t edge = 0; edge < edge_count(); ++edge) index(edge);
}

int32_t Network::nearer_end(int32_t arc, Point p) const {
  return norm(place(tail(arc)) - p) < norm(place(head(arc)) - p) ? tail(arc) : head(arc);
}

double Network::distance_m(int32_t arc, Point p) const {
  const Point a = place(tail(arc)), b = place(head(arc));
  return norm(between(a, b, nearest_share(p, a, b)) - p);
}

double Network::offset_m(int32_t edge, Point p) const {
  return cross(shapes_[edge].heading, p - shapes_[edge].middle);
}

Sample Network::sample(LineView line, size_t index, Support support) const {
  const Point ahead = line[std::min(index + 1, line.size() - 1)] - line[index ? index - 1 : 0];
  return {line[index], ahead * (1 / std::max(norm(ahead), 1e-9)), support,
          support.passes == 1 ? 1 : std::pow(support.passes, -costs_.tail)};
}

int32_t Network::add_node(Point p) {
  graph_.nodes.push_back(p);
  first_arc_.push_back(kNone);
  return static_cast<int32_t>(graph_.nodes.size()) - 1;
}

int32_t Network::link(int32_t from, int32_t to, Support support) {
  for (int32_t arc = first_arc(from); arc != kNone; arc = next_arc(arc)) {
    if (head(arc) == to) return arc;
  }
  graph_.edges.push_back({from, to});
  graph_.support.push_back(support);
  graph_.one_way.push_back(false);
  index(edge_count() - 1);
  return 2 * (edge_count() - 1);
}

void Network::pull(int32_t edge, const Sample& sample) {
  float& passes = graph_.support[edge].passes;
  passes += sample.support.passes;
  // Each node is pulled through both of its edges.
  const double share = sample.support.passes / passes / 2;
  const Point heading = shapes_[edge].heading;
  const Point shift = Point{-heading.y, heading.x} * (share * offset_m(edge, sample.at));
  for (const int32_t node : graph_.edges[edge]) graph_.nodes[node] = place(node) + shift;
  for (const int32_t node : graph_.edges[edge]) {
    for (int32_t arc = first_arc(node); arc != kNone; arc = next_arc(arc)) measure(arc >> 1);
  }
  shapes_[edge].commonness = std::pow(passes, costs_.tail);
}

int64_t Network::cell(Point p) {
  const auto number = [](double m) { return static_cast<int64_t>(std::floor(m / (2 * kSearchM))); };
  return number(p.x) * (int64_t{1} << 32) + number(p.y);
}

void Network::measure(int32_t edge) {
  const Point a = place(tail(2 * edge)), b = place(head(2 * edge));
  const double length_m = std::max(norm(b - a), 1e-9);
  shapes_[edge] = {between(a, b, 0.5), (b - a) * (1 / length_m), length_m / 2,
                   shapes_[edge].commonness};
}

void Network::index(int32_t edge) {
  shapes_.push_back({{}, {}, 0, std::pow(graph_.support[edge].passes, costs_.tail)});
  measure(edge);
  cells_[cell(shapes_[edge].middle)].push_back(edge);
  for (const int32_t arc : {2 * edge, 2 * edge + 1}) {
    next_arc_.push_back(first_arc_[tail(arc)]);
    first_arc_[tail(arc)] = arc;
  }
}

}  // namespace trodden::maps
