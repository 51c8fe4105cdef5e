#include "arrays.hpp"
#include "trodden/lines.hpp"

namespace trodden::bindings {

void bind_geo(py::module_ module) {
  module.def("steps_m", [](const Doubles& lon_lat) {
    const auto places = pairs<LonLat>(lon_lat);
    return to_array(without_gil([&] { return steps_m(places); }));
  });
  module.def("range_near", [](double lon, double lat, const Doubles& lon_lat, double radius_m) {
    const auto places = pairs<LonLat>(lon_lat);
    return without_gil([&] { return range_near(places, {lon, lat}, radius_m); });
  });
  module.def("to_xy", [](double lon, double lat, const Doubles& lon_lat) {
    const auto places = pairs<LonLat>(lon_lat);
    return to_pairs(without_gil([&] { return Plane({lon, lat}).to_xy(places); }));
  });
  module.def("to_lon_lat", [](double lon, double lat, const Doubles& xy) {
    const auto points = pairs<Point>(xy);
    return to_pairs(without_gil([&] { return Plane({lon, lat}).to_lon_lat(points); }));
  });
  module.def("along_m", [](const Doubles& xy) {
    const auto line = pairs<Point>(xy);
    return to_array(without_gil([&] { return distances_along(line); }));
  });
  module.def("resample", [](const Doubles& xy, double step_m) {
    const auto line = pairs<Point>(xy);
    return to_pairs(without_gil([&] { return resample(line, step_m); }));
  });
  module.def("simplify", [](const Doubles& xy, double tolerance_m) {
    const auto line = pairs<Point>(xy);
    return to_array(without_gil([&] { return simplify(line, tolerance_m); }));
  });
}

}  // namespace trodden::bindings
