#include "trodden/shapes.hpp"

#include <algorithm>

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

shapes::Labels labels_of(const Array<int64_t>& array, py::ssize_t series, py::ssize_t centres) {
  const shapes::Labels labels(array.data(), array.size());
  const auto unknown = [&](int64_t label) { return label < 0 || label >= centres; };
  if (array.size() != series || std::ranges::any_of(labels, unknown)) {
    throw py::value_error("expected the index of a centre for each series");
  }
  return labels;
}

py::list moved_centres(const py::object& series, const Array<int64_t>& labels,
                       const py::object& centres, size_t passes, size_t most_members,
                       dtw::Reach reach, size_t threads) {
  const ManySeries many(series), from(centres, many.dims());
  const auto checked = labels_of(labels, many.size(), from.size());
  if (most_members == 0) throw py::value_error("expected room for at least one member");
  auto moved = without_gil([&] {
    return shapes::moved_centres(many, checked, from, passes, most_members, reach, threads);
  });
  const py::ssize_t dims = many.dims();
  py::list arrays;
  for (auto& centre : moved) {
    const auto points = std::ssize(centre) / dims;
    arrays.append(shaped<double>(std::move(centre), {points, dims}));
  }
  return arrays;
}

}  // namespace

void bind_shapes(py::module_ module) {
  module.def("nearest", nearest);
  module.def("moved_centres", moved_centres);
  module.def("frechet_distances", as_matrix(dtw::frechet_distances));
  module.def("hausdorff_distances", as_matrix(shapes::hausdorff_distances));
  module.def("lcss_distances", as_matrix(shapes::lcss_distances));
}

}  // namespace trodden::bindings
