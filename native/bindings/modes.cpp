#include "trodden/modes.hpp"

#include <algorithm>
#include <array>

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

template <class T>
std::span<const T> items(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

modes::Timeline timeline(const Doubles& lon_lat, const Doubles& time_s, const Doubles& accuracy_m,
                         const Doubles& ele_m, const Doubles& speed, const Doubles& phone,
                         const Doubles& rpm, const Array<int64_t>& kept, const Doubles& smoothed,
                         const Doubles& error_m, const Array<uint8_t>& steps,
                         const Array<uint8_t>& staying) {
  const modes::Fixes fixes{
      pairs<LonLat>(lon_lat), values(time_s), values(accuracy_m), values(ele_m),
      values(speed),          values(phone),  values(rpm)};
  const modes::RealFixes real{items(kept), pairs<LonLat>(smoothed), values(error_m), items(steps),
                              items(staying)};
  const size_t count = fixes.places.size(), reals = real.kept.size();
  require(fixes.time_s.size() == count, "expected a time for each fix");
  for (const auto channel :
       {fixes.accuracy_m, fixes.ele_m, fixes.speed_mps, fixes.phone_activity, fixes.rpm}) {
    require(channel.empty() || channel.size() == count, "expected one reading for each fix");
  }
  require(real.places.size() == reals && real.error_m.size() == reals &&
              real.staying.size() == reals && real.steps.size() + 1 >= reals,
          "expected one value for each real fix");
  require(std::ranges::all_of(real.kept, [&](size_t index) { return index < count; }),
          "a real fix lies outside the track");
  return without_gil([&] { return modes::resample(fixes, real); });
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
  py::class_<modes::Timeline>(module, "Timeline")
      .def(py::init(&timeline))
      .def("rows",
           [](const modes::Timeline& self) {
             return shaped<int64_t>(std::vector(self.rows), {std::ssize(self.rows)});
           })
      .def("lon_lat", [](const modes::Timeline& self) { return to_rows<double>(self.places); })
      .def("split",
           [](const modes::Timeline& self) {
             return to_rows<int64_t>(without_gil([&] { return modes::split(self.steps); }));
           })
      .def("measure", [](const modes::Timeline& self, const Doubles& nearby_rows,
                         const std::vector<std::array<int64_t, 3>>& stretch_rows) {
        const auto nearby = rows<modes::Nearby>(nearby_rows);
        require(nearby.empty() || nearby.size() == self.places.size(),
                "expected a row for each fix");
        std::vector<modes::Stretch> stretches;
        for (const auto& [begin, end, kind] : stretch_rows) {
          require(0 <= begin && begin < end && end <= std::ssize(self.steps),
                  "a stretch has no steps");
          stretches.push_back({begin, end, kind});
        }
        return to_rows<double>(
            without_gil([&] { return modes::measure(self.steps, nearby, stretches); }));
      });
}

}  // namespace trodden::bindings
