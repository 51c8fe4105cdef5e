#include "trodden/maps.hpp"

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

// An array of shape (n, k), as items of k scalars.
template <class Item, class Scalar>
std::span<const Item> rows(const Array<Scalar>& array) {
  if (array.ndim() != 2 || array.shape(1) * sizeof(Scalar) != sizeof(Item)) {
    throw py::value_error("the rows have the wrong length");
  }
  return {reinterpret_cast<const Item*>(array.data()), static_cast<size_t>(array.shape(0))};
}

template <class T>
std::vector<T> copied(std::span<const T> items) {
  return {items.begin(), items.end()};
}

std::span<const maps::Edge> checked(const Array<int32_t>& edges, size_t node_count) {
  const auto found = rows<maps::Edge>(edges);
  for (const auto& edge : found) {
    for (const size_t node : edge) {
      if (node >= node_count) throw py::value_error("an edge ends at no node");
    }
  }
  return found;
}

py::tuple trace(const Doubles& nodes, const Array<int32_t>& edges, const Array<float>& support,
                const Array<uint8_t>& one_way, const Doubles& points,
                const Array<float>& point_support, const Array<int64_t>& starts,
                std::array<double, 4> costs, bool grow) {
  maps::Graph graph{copied(pairs<Point>(nodes)), copied(checked(edges, nodes.shape(0))),
                    copied(rows<maps::Support>(support)), copied(values(one_way))};
  const maps::Lines lines{pairs<Point>(points), rows<maps::Support>(point_support), values(starts)};
  if (graph.support.size() != graph.edges.size() || graph.one_way.size() != graph.edges.size() ||
      lines.support.size() != lines.points.size()) {
    throw py::value_error("expected a row for each edge and for each point");
  }
  if (lines.starts.empty() || lines.starts.front() != 0 || !std::ranges::is_sorted(lines.starts) ||
      lines.starts.back() != std::ssize(lines.points)) {
    throw py::value_error("the starts must rise from 0 to the number of points");
  }
  auto found = without_gil([&] {
    return maps::trace(std::move(graph), lines, {costs[0], costs[1], costs[2], costs[3]}, grow);
  });
  const auto count = std::ssize(found.graph.edges);
  return py::make_tuple(to_pairs(std::move(found.graph.nodes)),
                        shaped<int32_t>(std::move(found.graph.edges), {count, 2}),
                        shaped<float>(std::move(found.graph.support), {count, 3}),
                        to_array(std::move(found.arcs)), to_array(std::move(found.offset_m)),
                        to_array(std::move(found.route_lines)),
                        to_array(std::move(found.route_arcs)));
}

}  // namespace

void bind_maps(py::module_ module) {
  module.def("course", [](const Doubles& xy, double step_m) {
    const auto fixes = pairs<Point>(xy);
    if (fixes.empty() || !(step_m > 0)) throw py::value_error("expected a fix and a step");
    auto found = without_gil([&] { return maps::course(fixes, step_m); });
    return py::make_tuple(to_pairs(std::move(found.points)), to_array(std::move(found.doubt_m)),
                          to_array(std::move(found.fix_positions)));
  });
  module.def("trace", &trace);
  module.def("chains", [](const Array<int32_t>& edges, size_t node_count) {
    const auto all = checked(edges, node_count);
    auto found = without_gil([&] { return maps::chains(all, node_count); });
    return py::make_tuple(to_array(std::move(found.arcs)), to_array(std::move(found.starts)));
  });
}

}  // namespace trodden::bindings
