#include <optional>

#include "arrays.hpp"
#include "trodden/drivers/tally.hpp"

namespace trodden::bindings {
namespace {

using namespace drivers;

void check_length(size_t found, size_t expected) {
  if (found != expected) throw py::value_error("expected one reading for each time");
}

// The array that was given, if cleaning left it as it was.
py::object array_of(Readings readings, const py::object& given) {
  return readings.is_given() ? given : to_array(std::move(readings.own()));
}

template <class Clean>
py::tuple tally(const py::object& time_s, const py::object& speed_mps, Clean clean) {
  Signal signal;
  auto [driving, engine] = without_gil([&] {
    signal = clean();
    return std::pair(tally_driving(signal),
                     signal.rpm.values().empty() ? Engine{} : tally_engine(signal));
  });
  py::object engine_arrays = py::none();
  if (!engine.seconds.empty()) {
    engine_arrays = py::make_tuple(
        shaped<double>(std::move(engine.seconds), {kSpeedAxis.bins, kRpmAxis.bins}),
        shaped<double>(std::move(engine.by_ratio), {kRatioRows, kLogRatioAxis.bins}));
  }
  const auto events = std::ssize(driving.events);
  return py::make_tuple(
      array_of(std::move(signal.time_s), time_s), array_of(std::move(signal.speed_mps), speed_mps),
      shaped<double>(std::move(driving.seconds), {kSpeedAxis.bins, kAccelerationAxis.bins}),
      shaped<double>(std::move(driving.events), {events, sizeof(Event) / sizeof(double)}),
      driving.distance_m, driving.sparse_s, driving.too_fast_s, engine_arrays);
}

py::tuple described(const Axis& axis) { return py::make_tuple(axis.low, axis.high, axis.bins); }

}  // namespace

void bind_drivers(py::module_ module) {
  module.attr("SPEED_AXIS") = described(kSpeedAxis);
  module.attr("ACCELERATION_AXIS") = described(kAccelerationAxis);
  module.attr("RPM_AXIS") = described(kRpmAxis);
  module.attr("LOG_RATIO_AXIS") = described(kLogRatioAxis);
  module.def("tally_speeds", [](const Doubles& time_s, const Doubles& speed_mps,
                                const std::optional<Doubles>& rpm) {
    const auto times = values(time_s), speeds = values(speed_mps);
    const auto revs = rpm ? values(*rpm) : std::span<const double>{};
    check_length(speeds.size(), times.size());
    if (rpm) check_length(revs.size(), times.size());
    return tally(time_s, speed_mps, [&] { return clean_speeds(times, speeds, revs); });
  });
  module.def("tally_positions", [](const Doubles& time_s, const Doubles& lon_lat) {
    const auto times = values(time_s);
    const auto places = pairs<LonLat>(lon_lat);
    check_length(places.size(), times.size());
    return tally(time_s, py::none(), [&] { return clean_positions(times, places); });
  });
}

}  // namespace trodden::bindings
