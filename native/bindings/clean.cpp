#include "trodden/clean.hpp"

#include <optional>
#include <string>

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

std::span<const double> column(const std::optional<Doubles>& array, size_t rows) {
  if (!array) return {};
  if (values(*array).size() != rows) throw py::value_error("expected a value for each row");
  return values(*array);
}

std::optional<Doubles> pop(const py::dict& columns, const py::str& name) {
  if (!columns.contains(name)) return std::nullopt;
  const auto array = columns[name].cast<Doubles>();
  if (PyDict_DelItem(columns.ptr(), name.ptr()) != 0) throw py::error_already_set();
  return array;
}

clean::Fixes pop_fixes(const py::dict& columns, clean::RawTrack recording) {
  const auto lon = pop(columns, "lon"), lat = pop(columns, "lat"), time_s = pop(columns, "time_s");
  recording.lon = column(lon, recording.rows);
  recording.lat = column(lat, recording.rows);
  recording.time_s = column(time_s, recording.rows);
  return without_gil([&] { return clean::fixes(recording); });
}

}  // namespace

void bind_clean(py::module_ module) {
  module.def("cleaned", [](const py::dict& columns, const std::vector<int64_t>& pauses,
                           double earliest_s, double latest_s) {
    const size_t rows = columns.empty() ? 0 : py::len(columns.begin()->second);
    clean::Fixes fixes = pop_fixes(columns, {rows, {}, {}, {}, pauses, earliest_s, latest_s});
    py::dict readings, findings;
    while (!columns.empty()) {
      const py::str name(columns.begin()->first);
      const auto sensor = pop(columns, name);
      const auto all = column(sensor, rows);
      const std::string label = name;
      auto found = without_gil([&] { return clean::readings(label, all, fixes.rows); });
      if (!found.empty()) readings[name] = to_array(std::move(found));
    }
    if (!fixes.clock_shift_s.empty()) {
      readings["clock_shift_s"] = to_array(std::move(fixes.clock_shift_s));
    }
    if (!fixes.time_error_s.empty()) {
      readings["time_error_s"] = to_array(std::move(fixes.time_error_s));
    }
    for (const auto& [fault, amount] : fixes.findings) findings[fault] = amount;
    return py::make_tuple(
        fixes.places.empty() ? py::object(py::none()) : to_pairs(std::move(fixes.places)),
        fixes.time_s.empty() ? py::object(py::none()) : to_array(std::move(fixes.time_s)), readings,
        to_array(std::move(fixes.pauses)), findings);
  });
}

}  // namespace trodden::bindings
