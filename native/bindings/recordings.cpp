#include "trodden/recordings.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "arrays.hpp"

namespace trodden::bindings {
namespace {

using recordings::Parameters;

#define FIELD(name) {#name, &Parameters::name}
const std::map<std::string, double Parameters::*> kFields = {
    FIELD(top_mps),
    FIELD(coarse_m),
    FIELD(noise_m),
    FIELD(pace_ratio),
    FIELD(dash_mps),
    FIELD(dash_mps2),
    FIELD(leap_m),
    FIELD(leap_mps2),
    FIELD(surprise_fixes),
    FIELD(unshared_error),
    FIELD(max_scatter_m),
    FIELD(sparse_s),
    FIELD(usual_error_m),
    FIELD(agility_per_s),
    FIELD(smoothing_errors),
    FIELD(slowest_mps),
    FIELD(stop_m),
    FIELD(drift_mps),
    FIELD(max_drift_m),
    FIELD(stay_s),
    FIELD(max_wander_m),
    FIELD(wander_s),
    FIELD(aimless_correlation),
    FIELD(gap_steps),
    FIELD(gap_s),
    FIELD(climb_window_m),
    FIELD(rise_m),
    FIELD(rise_errors),
};
#undef FIELD

Parameters replaced(Parameters parameters, const py::kwargs& changes) {
  for (const auto& [name, value] : changes) {
    const auto field = kFields.find(name.cast<std::string>());
    if (field == kFields.end()) throw py::type_error("no parameter " + name.cast<std::string>());
    parameters.*field->second = value.cast<double>();
  }
  return parameters;
}

recordings::Fixes checked(const Doubles& lon_lat, const Doubles& time_s, const Doubles& accuracy_m,
                          const Array<int64_t>& pauses) {
  const recordings::Fixes fixes{pairs<LonLat>(lon_lat), values(time_s), values(accuracy_m),
                                values(pauses)};
  for (const auto column : {fixes.time_s, fixes.accuracy_m}) {
    if (!column.empty() && column.size() != fixes.places.size()) {
      throw py::value_error("expected a value for each place");
    }
  }
  return fixes;
}

}  // namespace

void bind_recordings(py::module_ module) {
  py::class_<Parameters> parameters(module, "Parameters");
  parameters.def(py::init<>()).def("replace", &replaced);
  for (const auto& [name, field] : kFields) parameters.def_readonly(name.c_str(), field);

  module.def("real_fixes",
             [](const Doubles& lon_lat, const Doubles& time_s, const Doubles& accuracy_m,
                const Array<int64_t>& pauses, const Parameters& p) {
               const auto fixes = checked(lon_lat, time_s, accuracy_m, pauses);
               return to_array(without_gil([&] { return recordings::real_fixes(fixes, p); }));
             });
  module.def("motion", [](const Doubles& lon_lat, const Doubles& time_s, const Doubles& accuracy_m,
                          const Array<int64_t>& pauses, const Parameters& p) {
    const auto fixes = checked(lon_lat, time_s, accuracy_m, pauses);
    auto found = without_gil([&] { return recordings::motion(fixes, p); });
    return py::make_tuple(to_array(std::move(found.kept)), to_pairs(std::move(found.places)),
                          to_array(std::move(found.error_m)), to_array(std::move(found.along_m)),
                          to_array(std::move(found.steps)), to_array(std::move(found.staying)));
  });
  module.def("climb", [](const Doubles& along_m, const Doubles& ele_m, const Parameters& p) {
    const auto along = values(along_m), heights = values(ele_m);
    if (along.size() != heights.size()) throw py::value_error("expected a value for each place");
    const auto found = without_gil([&] { return recordings::climb(along, heights, p); });
    return py::make_tuple(found.ascent_m, found.descent_m);
  });
  module.def("smoothed_profile", [](const Doubles& along_m, const Doubles& ele_m,
                                    const Parameters& p) {
    const auto along = values(along_m), heights = values(ele_m);
    if (along.size() != heights.size()) throw py::value_error("expected a value for each place");
    return to_pairs(without_gil([&] { return recordings::smoothed_profile(along, heights, p); }));
  });
}

}  // namespace trodden::bindings
