#include "trodden/modes.hpp"

#include <algorithm>

#include "arrays.hpp"
#include "trodden/travellers.hpp"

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

template <class T>
std::vector<T> flat(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

modes::Travellers travellers(const Doubles& mean, const Doubles& log_scale, const Doubles& shift,
                             const Doubles& weight, const Array<int64_t>& function,
                             const Doubles& share, const Doubles& of_modes) {
  require(log_scale.ndim() == 3 && log_scale.size() > 0, "expected kinds, measures and conditions");
  const auto length = [&](int axis) { return static_cast<size_t>(log_scale.shape(axis)); };
  modes::Travellers made{length(2),    length(1),      flat(mean),  flat(log_scale), flat(shift),
                         flat(weight), flat(function), flat(share), flat(of_modes)};
  require(made.kinds() == length(0) && made.shift.size() == made.kinds() * made.inputs() &&
              made.mean.size() == made.shift.size() * made.measures &&
              made.weight.size() == made.measures && made.function.size() == made.measures,
          "the arrays differ in shape");
  require(made.function[0] == 0 && std::ranges::is_sorted(made.function), "functions count from 0");
  return made;
}

std::span<const double> inputs_for(const modes::Travellers& model, const Doubles& inputs) {
  require(inputs.ndim() == 2 && std::cmp_equal(inputs.shape(1), model.inputs()),
          "expected a row of inputs for each leg");
  return {inputs.data(), static_cast<size_t>(inputs.size())};
}

void bind_travellers(py::module_ module) {
  module.attr("DEGREES_OF_FREEDOM") = modes::kDegreesOfFreedom;
  py::class_<modes::Travellers>(module, "Travellers")
      .def(py::init(&travellers))
      .def("log_likelihoods",
           [](const modes::Travellers& model, const Doubles& inputs) {
             const auto given = inputs_for(model, inputs);
             return shaped<double>(without_gil([&] { return log_likelihoods(model, given); }),
                                   {inputs.shape(0), std::ssize(model.share)});
           })
      .def("lifts", [](const modes::Travellers& model, const Doubles& inputs, const Doubles& prior,
                       double stray) {
        const auto given = inputs_for(model, inputs), chances = values(prior);
        require(!chances.empty() && model.modes.size() == model.kinds() * chances.size(),
                "expected a prior for each mode");
        return shaped<double>(without_gil([&] { return lifts(model, given, chances, stray); }),
                              {inputs.shape(0), model.function.back() + 1, prior.size()});
      });
}

}  // namespace

void bind_modes(py::module_ module) {
  bind_travellers(module);
  module.def("resample", [](const Doubles& lon_lat, const Doubles& time_s, const Doubles& error_m,
                            const Doubles& part, const Doubles& staying, const Doubles& ele_m,
                            const Doubles& speed, const Doubles& phone) {
    const modes::Fixes fixes{pairs<LonLat>(lon_lat), values(time_s),  values(error_m),
                             values(part),           values(staying), values(ele_m),
                             values(speed),          values(phone)};
    for (const auto column : {fixes.time_s, fixes.error_m, fixes.part, fixes.staying}) {
      require(column.size() == fixes.places.size(), "expected one value for each fix");
    }
    for (const auto channel : {fixes.ele_m, fixes.speed_mps, fixes.phone_activity}) {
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
