#include "trodden/shapes.hpp"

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

py::tuple nearest(const py::object& queries, const py::object& series, uint32_t k,
                  double max_distance, dtw::Reach reach, size_t threads) {
  const ManySeries rows(queries), many(series, rows.dims());
  auto found =
      without_gil([&] { return shapes::nearest(rows, many, k, max_distance, reach, threads); });
  return py::make_tuple(shaped<int64_t>(std::move(found.indices), {rows.size(), k}),
                        shaped<double>(std::move(found.distances), {rows.size(), k}));
}

py::array moved_centre(const py::object& series, const Doubles& centre, dtw::Reach reach,
                       size_t threads) {
  const auto from = series_of(centre);
  const ManySeries many(series, from.dims);
  return shaped<double>(
      without_gil([&] { return shapes::moved_centre(many, from, reach, threads); }),
      {centre.shape(), centre.shape() + centre.ndim()});
}

}  // namespace

void bind_shapes(py::module_ module) {
  module.def("nearest", nearest);
  module.def("moved_centre", moved_centre);
  module.def("frechet_distances", as_matrix(dtw::frechet_distances));
  module.def("hausdorff_distances", as_matrix(shapes::hausdorff_distances));
  module.def("lcss_distances", as_matrix(shapes::lcss_distances));
}

}  // namespace trodden::bindings
