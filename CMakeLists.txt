cmake_minimum_required(VERSION 3.20)
project(trodden LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Threads REQUIRED)
find_package(EXPAT)
if(NOT EXPAT_FOUND)
  message(FATAL_ERROR "trodden needs expat's headers: install libexpat1-dev or expat-devel.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/src/*.cpp)
add_library(trodden STATIC ${sources})
target_include_directories(trodden PUBLIC native/include)
target_link_libraries(trodden PUBLIC Threads::Threads PRIVATE EXPAT::EXPAT)
# Without fused multiply-adds, every instruction set rounds alike.
target_compile_options(trodden PUBLIC -ffp-contract=off -Wall -Wextra -Wno-psabi)
# These change no result, and let loops with roots and selects vectorise.
target_compile_options(trodden PUBLIC -fno-math-errno -fno-trapping-math)

find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
find_package(pybind11 CONFIG REQUIRED)

# bindings/NAME.cpp defines bind_NAME, which fills the submodule _core.NAME.
file(GLOB bindings CONFIGURE_DEPENDS native/bindings/*.cpp)
foreach(file IN LISTS bindings)
  get_filename_component(name ${file} NAME_WE)
  if(NOT name STREQUAL "module")
    string(APPEND submodules " SUBMODULE(${name})")
  endif()
endforeach()
set_source_files_properties(native/bindings/module.cpp
  PROPERTIES COMPILE_DEFINITIONS "TRODDEN_SUBMODULES=${submodules}")

pybind11_add_module(_core ${bindings})
target_link_libraries(_core PRIVATE trodden)
# The bindings hold no loops, and compile in half the time this way.
target_compile_options(_core PRIVATE -O1)
install(TARGETS _core DESTINATION trodden)

# For `make sanitize`: some sources with a sanitizer, and the rest as they were built above.
function(add_sanitized_core name sanitizers)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN} $<TARGET_OBJECTS:_core>)
  target_link_libraries(${name} PRIVATE trodden EXPAT::EXPAT)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PRIVATE -O0 -UNDEBUG -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  # Unoptimised, a file takes less time to compile than these headers do.
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <cmath> <functional> <memory> <numeric> <optional> <span> <string> <vector>)
endfunction()
add_sanitized_core(asan_core address,undefined,float-cast-overflow ${sources})
# Only these start threads, or share their data between threads.
list(FILTER sources INCLUDE REGEX "native/src/(dtw|shapes|matching)/")
add_sanitized_core(tsan_core thread ${sources})
