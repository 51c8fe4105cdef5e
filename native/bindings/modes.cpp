#include "trodden/modes.hpp"

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

// The rows of an array, as structs whose members are all of its scalar type.
template <class Row, class Scalar>
std::span<const Row> rows(const Array<Scalar>& array) {
  if (array.ndim() != 2 || array.shape(1) != sizeof(Row) / sizeof(Scalar)) {
    throw py::value_error("the array has the wrong number of columns");
  }
  return {reinterpret_cast<const Row*>(array.data()), static_cast<size_t>(array.shape(0))};
}

template <class Scalar, class Row>
py::array_t<Scalar> to_rows(std::vector<Row> items) {
  const auto count = std::ssize(items);
  return shaped<Scalar>(std::move(items), {count, sizeof(Row) / sizeof(Scalar)});
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw py::value_error(otherwise);
}

std::span<const modes::Step> steps_over(const Doubles& array, std::span<const LonLat> places) {
  const auto steps = rows<modes::Step>(array);
  for (const auto& step : steps) {
    require(0 <= step.first && step.first < step.last && step.last < places.size(),
            "a step lies outside the fixes");
  }
  return steps;
}

}  // namespace

void bind_modes(py::module_ module) {
  module.def("resample", [](const Doubles& lon_lat, const Doubles& time_s, const Doubles& error_m,
                            const Doubles& part, const Doubles& speed, const Doubles& phone) {
    const modes::Fixes fixes{pairs<LonLat>(lon_lat), values(time_s), values(error_m),
                             values(part),           values(speed),  values(phone)};
    for (const auto column : {fixes.time_s, fixes.error_m, fixes.part}) {
      require(column.size() == fixes.places.size(), "expected one value for each fix");
    }
    for (const auto channel : {fixes.speed_mps, fixes.phone_activity}) {
      require(channel.empty() || channel.size() == fixes.places.size(),
              "expected one reading for each fix");
    }
    return to_rows<double>(without_gil([&] { return modes::resample(fixes); }));
  });
  module.def("split", [](const Doubles& step_rows, const Doubles& lon_lat) {
    const auto places = pairs<LonLat>(lon_lat);
    const auto steps = steps_over(step_rows, places);
    return to_rows<int64_t>(without_gil([&] { return modes::split(steps, places); }));
  });
  module.def("measure", [](const Doubles& step_rows, const Doubles& lon_lat,
                           const Doubles& nearby_rows, const Array<int64_t>& stretch_rows) {
    const auto places = pairs<LonLat>(lon_lat);
    const auto steps = steps_over(step_rows, places);
    const auto nearby = rows<modes::Nearby>(nearby_rows);
    const auto stretches = rows<modes::Stretch>(stretch_rows);
    require(nearby.empty() || nearby.size() == steps.size() + 1, "expected a row for each fix");
    for (const auto& [begin, end, kind] : stretches) {
      require(0 <= begin && begin < end && end <= std::ssize(steps), "a stretch has no steps");
    }
    return to_rows<double>(
        without_gil([&] { return modes::measure(steps, places, nearby, stretches); }));
  });
}

}  // namespace trodden::bindings
