#include "trodden/clean.hpp"

#include <algorithm>
#include <optional>

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

using Column = std::optional<Doubles>;

std::span<const double> column(const Column& array, size_t rows) {
  if (!array) return {};
  if (values(*array).size() != rows) throw py::value_error("expected a value for each row");
  return values(*array);
}

py::object array_or_none(std::vector<double> items) {
  return items.empty() ? py::object(py::none()) : to_array(std::move(items));
}

}  // namespace

void bind_clean(py::module_ module) {
  module.def(
      "clean_fixes", [](size_t rows, const Column& lon, const Column& lat, const Column& time_s,
                        const std::vector<int64_t>& pauses, double earliest_s, double latest_s) {
        const clean::Recording recording{
            rows,   column(lon, rows), column(lat, rows), column(time_s, rows),
            pauses, earliest_s,        latest_s};
        clean::Fixes fixes = without_gil([&] { return clean::fixes(recording); });
        py::dict findings;
        for (const auto& [dirt, amount] : fixes.findings) findings[dirt] = amount;
        return py::make_tuple(
            to_array(std::move(fixes.rows)),
            fixes.places.empty() ? py::object(py::none()) : to_pairs(std::move(fixes.places)),
            array_or_none(std::move(fixes.time_s)), to_array(std::move(fixes.pauses)), findings);
      });
  module.def(
      "clean_readings", [](const Doubles& sensor, const Array<int64_t>& kept, double lowest) {
        const auto all = values(sensor);
        const auto rows = values(kept);
        if (!std::ranges::all_of(rows, [&](size_t row) { return row < all.size(); })) {
          throw py::index_error("a row is out of range");
        }
        return array_or_none(without_gil([&] { return clean::readings(all, rows, lowest); }));
      });
}

}  // namespace trodden::bindings
