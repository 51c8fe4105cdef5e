#include <bit>

#include "arrays.hpp"
#include "trodden/matching/match.hpp"
#include "trodden/matching/search.hpp"

namespace trodden::bindings {
namespace {

using namespace matching;

// The bytes of a contiguous array, as Items. The array must outlive the span.
template <class Item>
std::span<const Item> items(const py::handle& object) {
  const auto array = py::reinterpret_borrow<py::array>(object);
  if (!py::isinstance<py::array>(object) || !(array.flags() & py::array::c_style) ||
      array.nbytes() % sizeof(Item) != 0) {
    throw py::value_error("expected a contiguous array");
  }
  return {static_cast<const Item*>(array.data()), array.nbytes() / sizeof(Item)};
}

Graph graph_of(const py::object& network, const py::array& tolls, const py::array& banned_turns) {
  return {items<Place>(network.attr("points")),
          items<float>(network.attr("point_along_m")),
          items<uint32_t>(network.attr("edge_starts")),
          items<uint32_t>(network.attr("edge_kinds")),
          items<uint32_t>(network.attr("arc_junctions")),
          items<uint8_t>(network.attr("arc_bearings")),
          items<uint32_t>(network.attr("junction_starts")),
          items<uint32_t>(network.attr("junction_arcs")),
          items<uint64_t>(network.attr("cells")),
          items<Toll>(tolls),
          items<uint64_t>(banned_turns)};
}

// Records as bytes, which the caller views through a structured dtype.
template <class Record>
py::array to_bytes(std::vector<Record> records) {
  const py::ssize_t size = records.size() * sizeof(Record);
  return shaped<uint8_t>(std::move(records), {size});
}

}  // namespace

void bind_matching(py::module_ module) {
  py::register_exception<TooMuchWork>(module, "TooMuchWork");
  module.def("survey", [](const Array<int32_t>& points, const Array<uint32_t>& edge_starts) {
    const auto places = items<Place>(points);
    const auto starts = values(edge_starts);
    Survey found = without_gil([&] { return survey(places, starts); });
    return py::make_tuple(to_array(std::move(found.point_along_m)),
                          to_array(std::move(found.arc_bearings)),
                          to_array(std::move(found.cells)));
  });
  module.def("match", [](const py::object& network, const py::array& tolls,
                         const py::array& banned_turns, std::array<double, 4> pace,
                         const Doubles& lon_lat, const Doubles& time_s, const Doubles& accuracy_m) {
    const Graph graph = graph_of(network, tolls, banned_turns);
    const Recording recording{pairs<LonLat>(lon_lat), values(time_s), values(accuracy_m)};
    for (const size_t size : {recording.time_s.size(), recording.accuracy_m.size()}) {
      if (recording.places.empty() || (size != 0 && size != recording.places.size())) {
        throw py::value_error("expected one or more fixes, and one value for each or none at all");
      }
    }
    Match found = without_gil([&] { return match(graph, recording, std::bit_cast<Pace>(pace)); });
    return py::make_tuple(to_pairs(std::move(found.points)), to_bytes(std::move(found.parts)),
                          to_bytes(std::move(found.edges)), to_bytes(std::move(found.fixes)),
                          found.noise_m);
  });
}

}  // namespace trodden::bindings
