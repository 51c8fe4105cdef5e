#include "trodden/shapes.hpp"

#include <pybind11/functional.h>

#include "series.hpp"

namespace trodden::bindings {
namespace {

template <class... Options>
auto as_matrix(std::vector<double> (*measure)(dtw::SeriesList, dtw::SeriesList, Options...)) {
  return [measure](const py::object& series, const py::object& others, Options... options) {
    const ManySeries rows(series), columns(others, rows.dims());
    return shaped<double>(without_gil([&] { return measure(rows, columns, options...); }),
                          {rows.size(), columns.size()});
  };
}

auto along_last_axis(void (*change)(std::span<double>, size_t)) {
  return [change](const py::array_t<double, py::array::forcecast>& block) {
    if (block.ndim() == 0 || block.size() == 0) throw py::value_error("expected some points");
    auto copy = block.attr("copy")("C").cast<py::array_t<double>>();
    const std::span rows(copy.mutable_data(), copy.size());
    const size_t points = copy.shape(copy.ndim() - 1);
    without_gil([&] { change(rows, points); });
    return copy;
  };
}

py::tuple nearest(const py::object& queries, const py::object& series, uint32_t k,
                  double max_distance, dtw::Reach reach, size_t threads) {
  const ManySeries rows(queries), many(series, rows.dims());
  auto found =
      without_gil([&] { return shapes::nearest(rows, many, k, max_distance, reach, threads); });
  return py::make_tuple(shaped<int64_t>(std::move(found.indices), {rows.size(), k}),
                        shaped<double>(std::move(found.distances), {rows.size(), k}));
}

py::array stretch_bounds(const Doubles& query, const Doubles& series, dtw::Reach reach) {
  const auto shape = series_of(query), whole = series_of(series, shape.dims);
  if (whole.size < shape.size) throw py::value_error("the series is shorter than the query");
  return to_array(without_gil([&] { return shapes::stretch_bounds(shape, whole, reach.window); }));
}

void check_k(size_t k, size_t count) {
  if (k < 1 || k > count) throw py::value_error("expected k from 1 to the number of series");
}

py::tuple kmeans(const py::object& series, size_t k, uint64_t seed, dtw::Reach reach,
                 size_t threads, const shapes::Report& report) {
  const ManySeries many(series);
  check_k(k, many.size());
  auto found = without_gil([&] { return shapes::kmeans(many, k, seed, reach, threads, report); });
  py::list centres;
  for (auto& centre : found.centres) {
    const py::ssize_t dims = centre.dims, points = std::ssize(centre.values) / dims;
    centres.append(shaped<double>(std::move(centre.values), {points, dims}));
  }
  return py::make_tuple(to_array(std::move(found.labels)), centres, found.inertia);
}

py::list seeded_labels(const Doubles& matrix, size_t k, uint64_t seed) {
  if (matrix.ndim() != 2 || matrix.shape(0) != matrix.shape(1)) {
    throw py::value_error("expected a square matrix");
  }
  const size_t count = matrix.shape(0);
  check_k(k, count);
  const std::span distances(matrix.data(), count * count);
  py::list arrays;
  for (auto& labels :
       without_gil([&] { return shapes::seeded_labels(distances, count, k, seed); })) {
    arrays.append(to_array(std::move(labels)));
  }
  return arrays;
}

}  // namespace

void bind_shapes(py::module_ module) {
  module.def("unit_changes", along_last_axis(shapes::scale_changes));
  module.def("standardised", along_last_axis(shapes::standardise));
  module.def("nearest", nearest);
  module.def("stretch_bounds", stretch_bounds);
  module.def("kmeans", kmeans);
  module.def("seeded_labels", seeded_labels);
  module.def("frechet_distances", as_matrix(dtw::frechet_distances));
  module.def("hausdorff_distances", as_matrix(shapes::hausdorff_distances));
  module.def("lcss_distances", as_matrix(shapes::lcss_distances));
}

}  // namespace trodden::bindings
