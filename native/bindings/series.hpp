// NumPy arrays as the series that the DTW kernels take.
#pragma once

#include "arrays.hpp"
#include "trodden/dtw.hpp"

namespace trodden::bindings {

// An array of shape (n,) or (n, d), where d must be `dims` if that is given.
inline dtw::Series series_of(const Doubles& array, size_t dims = 0) {
  if (array.ndim() < 1 || array.ndim() > 2 || array.size() == 0) {
    throw py::value_error("expected a non-empty array of shape (n,) or (n, d)");
  }
  const dtw::Series series(array.data(), array.shape(0), array.size() / array.shape(0));
  if (dims && series.dims != dims) throw py::value_error("the series differ in dimensions");
  return series;
}

// A sequence of such arrays, or one array with a series along its first axis.
class ManySeries {
 public:
  explicit ManySeries(const py::object& many, size_t dims = 0) {
    if (py::isinstance<py::array>(many) && py::len(many) > 0) {
      const auto& block = arrays_.emplace_back(many);
      const auto first = series_of(Doubles(block[py::int_(0)]), dims);
      series_.reserve(block.shape(0));
      for (py::ssize_t k = 0; k < block.shape(0); ++k) {
        series_.emplace_back(block.data() + k * first.size * first.dims, first.size, first.dims);
      }
      return;
    }
    for (const auto& item : many) {
      series_.push_back(series_of(arrays_.emplace_back(item.cast<Doubles>()), dims));
      dims = series_[0].dims;
    }
    if (series_.empty()) throw py::value_error("expected at least one series");
  }

  operator dtw::SeriesList() const { return series_; }
  py::ssize_t size() const { return std::ssize(series_); }
  size_t dims() const { return series_[0].dims; }

 private:
  std::vector<Doubles> arrays_;
  std::vector<dtw::Series> series_;
};

}  // namespace trodden::bindings
