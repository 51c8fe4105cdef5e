#include "trodden/fit.hpp"

#include <string_view>

#include "arrays.hpp"

namespace trodden::bindings {

void bind_fit(py::module_ module) {
  module.def("decode", [](const py::bytes& data, size_t max_records) {
    const std::string_view view = data;
    const std::span bytes(reinterpret_cast<const uint8_t*>(view.data()), view.size());
    fit::File file = without_gil([&] { return fit::decode(bytes, max_records); });
    py::dict readings;
    for (size_t i = 0; i < file.readings.size(); ++i) {
      if (file.readings[i].empty()) continue;
      readings[fit::kReadings[i]] = to_array(std::move(file.readings[i]));
    }
    py::list sessions;
    for (const auto& [first_record, sport, sub_sport] : file.sessions) {
      sessions.append(py::make_tuple(first_record, sport, sub_sport));
    }
    constexpr std::array kDamages = {"none", "bad_checksum", "cut_short", "broken", "too_long"};
    return py::make_tuple(readings, file.dated, file.pauses, sessions, file.type, file.manufacturer,
                          file.barometer, file.motor, py::bytes(file.name),
                          kDamages[static_cast<size_t>(file.damage)]);
  });
}

}  // namespace trodden::bindings
