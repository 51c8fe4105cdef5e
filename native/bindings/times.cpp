#include "trodden/times.hpp"

#include "arrays.hpp"

namespace trodden::bindings {

void bind_times(py::module_ module) {
  module.def("rfc3339_seconds", [](std::string_view lines) {
    return to_array(without_gil([&] { return rfc3339_seconds(lines); }));
  });
}

}  // namespace trodden::bindings
