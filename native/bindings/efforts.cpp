#include "trodden/efforts.hpp"

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

template <class Pair>
PreparedTrack prepare(const Doubles& places, const std::optional<Doubles>& time_s) {
  const auto fixes = pairs<Pair>(places);
  const auto times = time_s ? values(*time_s) : std::span<const double>();
  return without_gil([&] { return PreparedTrack(fixes, times); });
}

template <class Pair>
Corridor lay_out(const Doubles& places, double corridor_m) {
  const auto line = pairs<Pair>(places);
  return without_gil([&] { return Corridor(line, corridor_m); });
}

}  // namespace

void bind_efforts(py::module_ module) {
  using namespace py::literals;
  const py::call_guard<py::gil_scoped_release> released;
  module.attr("CORRIDOR_M") = kCorridorM;
  module.attr("MAX_SEGMENT_M") = kMaxSegmentM;

  py::class_<Pass>(module, "Pass")
      .def_readonly("start", &Pass::start)
      .def_readonly("end", &Pass::end)
      .def_readonly("start_index", &Pass::start_index)
      .def_readonly("end_index", &Pass::end_index)
      .def_readonly("start_time_s", &Pass::start_time_s)
      .def_readonly("end_time_s", &Pass::end_time_s)
      .def_readonly("progress", &Pass::progress)
      .def_readonly("jump_quality", &Pass::jump_quality);

  py::class_<Miss>(module, "Miss")
      .def_readonly("reason", &Miss::reason)
      .def_readonly("progress", &Miss::progress)
      .def_readonly("along_m", &Miss::along_m)
      .def_readonly("track_index", &Miss::track_index)
      .def_readonly("offset_m", &Miss::offset_m);

  py::class_<Pace>(module, "Pace")
      .def_readonly("mean_mps", &Pace::mean_mps)
      .def_readonly("sustained_mps", &Pace::sustained_mps)
      .def_readonly("acceleration_mps2", &Pace::acceleration_mps2);

  py::class_<PreparedTrack>(module, "PreparedTrack")
      .def(py::init(&prepare<LonLat>), "lon_lat"_a, "time_s"_a = py::none())
      .def_static("on_plane", &prepare<Point>, "xy"_a, "time_s"_a = py::none());

  py::class_<Corridor>(module, "Corridor")
      .def(py::init(&lay_out<LonLat>), "lon_lat"_a, "corridor_m"_a = kCorridorM)
      .def_static("on_plane", &lay_out<Point>, "xy"_a, "corridor_m"_a = kCorridorM)
      .def_property_readonly("length_m", &Corridor::length_m)
      .def("place_at", &Corridor::place_at, "along_m"_a)
      .def("passes", &find_passes, "track"_a, released)
      .def("fit", &fit, "track"_a, "start"_a = 0.0, "end"_a = INFINITY, released)
      .def("miss", &find_miss, "track"_a, released)
      .def(
          "pace",
          [](const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             const std::vector<double>& durations_s) {
            return pace_of(corridor, track, pass, durations_s);
          },
          released);
}

}  // namespace trodden::bindings
