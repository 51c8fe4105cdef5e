#include "trodden/spikes.hpp"

#include "arrays.hpp"

namespace trodden::bindings {

void bind_spikes(py::module_ module) {
  module.def("spikes", [](const Doubles& lon_lat, const Doubles& time_s) {
    const auto places = pairs<LonLat>(lon_lat);
    const auto times = values(time_s);
    if (times.size() != places.size()) throw py::value_error("expected a time for each place");
    return to_array(without_gil([&] { return spikes(places, times); }));
  });
}

}  // namespace trodden::bindings
