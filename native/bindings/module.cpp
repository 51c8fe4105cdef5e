#include <pybind11/pybind11.h>

// CMake defines TRODDEN_SUBMODULES as SUBMODULE(name) for each other file in this folder.
namespace trodden::bindings {
#define SUBMODULE(name) void bind_##name(pybind11::module_ module);
TRODDEN_SUBMODULES
#undef SUBMODULE
}  // namespace trodden::bindings

PYBIND11_MODULE(_core, core) {
#define SUBMODULE(name) trodden::bindings::bind_##name(core.def_submodule(#name));
  TRODDEN_SUBMODULES
}
