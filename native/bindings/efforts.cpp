#include "trodden/efforts.hpp"

#include <map>

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

template <class Pair>
PreparedTrack prepare(const Doubles& places, const std::optional<Doubles>& time_s) {
  const auto fixes = pairs<Pair>(places);
  const auto times = time_s ? values(*time_s) : std::span<const double>();
  return without_gil([&] { return PreparedTrack(fixes, times); });
}

PreparedTrack prepare_real(const Doubles& lon_lat, const std::optional<Doubles>& time_s,
                           const Array<int64_t>& kept, const Doubles& smoothed,
                           const Array<uint8_t>& steps) {
  const auto places = pairs<LonLat>(lon_lat);
  const PreparedTrack::Real real{values(kept), pairs<LonLat>(smoothed), values(steps)};
  const auto times = time_s ? values(*time_s) : std::span<const double>();
  const auto is_fix = [&](int64_t index) { return 0 <= index && index < std::ssize(places); };
  if (real.places.size() != real.kept.size() || real.steps.size() + 1 < real.kept.size() ||
      !std::ranges::all_of(real.kept, is_fix)) {
    throw py::value_error("expected a place and a step for each real fix");
  }
  return without_gil([&] { return PreparedTrack(places, times, real); });
}

// The numbers that tests may read and benchmarks may change.
const std::map<std::string, double EffortParameters::*> kParameters = {
    {"small_line_m", &EffortParameters::small_line_m},
    {"gate_heading_m", &EffortParameters::gate_heading_m},
    {"max_short_m", &EffortParameters::max_short_m},
    {"spacing_widths", &EffortParameters::spacing_widths},
    {"step_stations", &EffortParameters::step_stations},
    {"smoothing_stations", &EffortParameters::smoothing_stations},
    {"dead_band_widths", &EffortParameters::dead_band_widths},
    {"max_opposition", &EffortParameters::max_opposition},
    {"miss_cost", &EffortParameters::miss_cost},
    {"max_detour_m", &EffortParameters::max_detour_m},
    {"max_cut_widths", &EffortParameters::max_cut_widths},
    {"beam_widths", &EffortParameters::beam_widths},
    {"reach_slack", &EffortParameters::reach_slack},
    {"gate_reach_slack", &EffortParameters::gate_reach_slack},
    {"max_winding", &EffortParameters::max_winding},
    {"min_progress", &EffortParameters::min_progress},
    {"travel_slack", &EffortParameters::travel_slack},
    {"max_shortfall_widths", &EffortParameters::max_shortfall_widths},
    {"usual_offset_widths", &EffortParameters::usual_offset_widths},
    {"max_unrecorded", &EffortParameters::max_unrecorded},
    {"max_sideways", &EffortParameters::max_sideways},
    {"min_roundness", &EffortParameters::min_roundness},
    {"clearly_cheaper", &EffortParameters::clearly_cheaper},
    {"noise_m", &EffortParameters::noise_m},
};

template <class Pair>
Corridor lay_out(const Doubles& places, double corridor_m, const py::kwargs& changes) {
  const auto line = pairs<Pair>(places);
  EffortParameters parameters{.corridor_m = corridor_m};
  for (const auto& [name, value] : changes) {
    parameters.*kParameters.at(py::cast<std::string>(name)) = py::cast<double>(value);
  }
  return without_gil([&] { return Corridor(line, parameters); });
}

}  // namespace

void bind_efforts(py::module_ module) {
  using namespace py::literals;
  const py::call_guard<py::gil_scoped_release> released;
  constexpr double kCorridorM = EffortParameters().corridor_m;
  module.attr("CORRIDOR_M") = kCorridorM;
  module.attr("MAX_SEGMENT_M") = kMaxSegmentM;
  py::dict defaults;
  for (const auto& [name, field] : kParameters) defaults[name.c_str()] = EffortParameters().*field;
  module.attr("PARAMETERS") = defaults;

  py::class_<Pass>(module, "Pass")
      .def_readonly("start", &Pass::start)
      .def_readonly("end", &Pass::end)
      .def_readonly("start_index", &Pass::start_index)
      .def_readonly("end_index", &Pass::end_index)
      .def_readonly("start_time_s", &Pass::start_time_s)
      .def_readonly("end_time_s", &Pass::end_time_s)
      .def_readonly("progress", &Pass::progress)
      .def_readonly("jump_quality", &Pass::jump_quality)
      .def_readonly("cost_m", &Pass::cost_m);

  py::class_<Miss>(module, "Miss")
      .def_readonly("reason", &Miss::reason)
      .def_readonly("progress", &Miss::progress)
      .def_readonly("along_m", &Miss::along_m)
      .def_readonly("track_index", &Miss::track_index)
      .def_readonly("offset_m", &Miss::offset_m);

  py::class_<Demand>(module, "Demand")
      .def(py::init<double, double, double, double>(), "per_speed"_a, "per_speed_cubed"_a,
           "per_climb"_a, "steepest"_a)
      .def_readonly("per_climb", &Demand::per_climb)
      .def("of", &Demand::of);

  py::class_<Pace>(module, "Pace")
      .def_readonly("mean_mps", &Pace::mean_mps)
      .def_readonly("rise_m", &Pace::rise_m)
      .def_readonly("sustained_demand", &Pace::sustained_demand)
      .def_readonly("sustained_mps", &Pace::sustained_mps)
      .def_readonly("acceleration_mps2", &Pace::acceleration_mps2);

  py::class_<PreparedTrack>(module, "PreparedTrack")
      .def(py::init(&prepare<LonLat>), "lon_lat"_a, "time_s"_a = py::none())
      .def_static("of_motion", &prepare_real, "lon_lat"_a, "time_s"_a, "kept"_a, "smoothed"_a,
                  "steps"_a)
      .def_static("on_plane", &prepare<Point>, "xy"_a, "time_s"_a = py::none());

  py::class_<Corridor>(module, "Corridor")
      .def(py::init(&lay_out<LonLat>), "lon_lat"_a, "corridor_m"_a = kCorridorM)
      .def_static("on_plane", &lay_out<Point>, "xy"_a, "corridor_m"_a = kCorridorM)
      .def_property_readonly("length_m", &Corridor::length_m)
      .def("place_at", &Corridor::place_at, "along_m"_a)
      .def("passes", &find_passes, "track"_a, released)
      .def("fit", &fit, "track"_a, "start"_a = 0.0, "end"_a = INFINITY, released)
      .def("miss", &find_miss, "track"_a, released)
      .def("pace", [](const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
                      const std::optional<Doubles>& ele_m, const Demand& demand,
                      const std::vector<double>& durations_s) {
        const auto heights = ele_m ? values(*ele_m) : std::span<const double>();
        return without_gil(
            [&] { return pace_of(corridor, track, pass, heights, demand, durations_s); });
      });
}

}  // namespace trodden::bindings
