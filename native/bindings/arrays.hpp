// NumPy arrays as spans, and vectors as NumPy arrays, without a copy.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <vector>

namespace trodden::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Doubles = Array<double>;

// An array of shape (n,).
template <class T>
std::span<const T> values(const Array<T>& array) {
  if (array.ndim() != 1) throw py::value_error("expected an array of shape (n,)");
  return {array.data(), static_cast<size_t>(array.size())};
}

// An array of shape (n, 2), as Points or LonLats.
template <class Pair>
std::span<const Pair> pairs(const Doubles& array) {
  static_assert(sizeof(Pair) == 2 * sizeof(double));
  if (array.ndim() != 2 || array.shape(1) != 2) {
    throw py::value_error("expected an array of shape (n, 2)");
  }
  return {reinterpret_cast<const Pair*>(array.data()), static_cast<size_t>(array.shape(0))};
}

// An array of the given shape that owns the items, each of which is one Scalar or several.
template <class Scalar, class T>
py::array_t<Scalar> shaped(std::vector<T> items, std::vector<py::ssize_t> shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(items));
  const auto* data = reinterpret_cast<const Scalar*>(owned->data());
  py::capsule owner(owned.release(), [](void* vector) {
    std::default_delete<std::vector<T>>()(static_cast<std::vector<T>*>(vector));
  });
  return py::array_t<Scalar>(std::move(shape), data, owner);
}

template <class T>
py::array_t<T> to_array(std::vector<T> items) {
  const auto count = std::ssize(items);
  return shaped<T>(std::move(items), {count});
}

template <class Pair>
py::array_t<double> to_pairs(std::vector<Pair> items) {
  const auto count = std::ssize(items);
  return shaped<double>(std::move(items), {count, 2});
}

// Runs work, which must touch no Python object, with the GIL released.
template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release released;
  return work();
}

}  // namespace trodden::bindings
