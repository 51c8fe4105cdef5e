#include "series.hpp"

namespace trodden::bindings {
namespace {

using namespace py::literals;

template <class... Options>
auto of_pair(double (*measure)(dtw::Series, dtw::Series, Options...)) {
  return [measure](const Doubles& a, const Doubles& b, Options... options) {
    const auto first = series_of(a), second = series_of(b, first.dims);
    return without_gil([&] { return measure(first, second, options...); });
  };
}

py::list warp_paths(const Doubles& reference, const py::object& series, dtw::Reach reach,
                    size_t threads) {
  const auto one = series_of(reference);
  const ManySeries many(series, one.dims);
  py::list arrays;
  for (auto& path : without_gil([&] { return dtw::warp_paths(one, many, reach, threads); })) {
    const auto steps = std::ssize(path);
    arrays.append(shaped<int32_t>(std::move(path), {steps, 2}));
  }
  return arrays;
}

py::array distances(const py::object& series, const py::object& others, dtw::Reach reach,
                    size_t threads, bool rough) {
  const ManySeries rows(series);
  const auto precision = rough ? dtw::Precision::kRough : dtw::Precision::kFull;
  if (others.is_none()) {
    return shaped<double>(
        without_gil([&] { return dtw::distances(rows, reach, threads, precision); }),
        {rows.size(), rows.size()});
  }
  const ManySeries columns(others, rows.dims());
  return shaped<double>(
      without_gil([&] { return dtw::distances(rows, columns, reach, threads, precision); }),
      {rows.size(), columns.size()});
}

auto of_many(size_t (*pick)(dtw::SeriesList, dtw::Reach, size_t)) {
  return [pick](const py::object& series, dtw::Reach reach, size_t threads) {
    const ManySeries many(series);
    return without_gil([&] { return pick(many, reach, threads); });
  };
}

py::array dba(const py::object& series, const Doubles& initial, size_t iterations, double tolerance,
              dtw::Reach reach, size_t threads) {
  const auto start = series_of(initial);
  const ManySeries many(series, start.dims);
  return shaped<double>(
      without_gil([&] { return dtw::dba(many, start, iterations, tolerance, reach, threads); }),
      {initial.shape(), initial.shape() + initial.ndim()});
}

}  // namespace

void bind_dtw(py::module_ module) {
  py::register_local_exception<dtw::TooManyCells>(module, "TooManyCells", PyExc_ValueError);
  py::class_<dtw::Reach>(module, "Reach")
      .def(py::init([](uint32_t window) { return dtw::Reach{.window = window}; }), "window"_a);
  module.attr("EXACT") = dtw::Reach(dtw::kExact);
  module.attr("COARSE_TO_FINE") = dtw::Reach(dtw::kCoarseToFine);
  module.def("largest_magnitude", [](const py::object& series) {
    const ManySeries many(series);
    return without_gil([&] { return dtw::largest_magnitude(many); });
  });
  module.def("distance", of_pair(dtw::distance));
  module.def("frechet", of_pair(dtw::frechet));
  module.def("hausdorff", of_pair(dtw::hausdorff));
  module.def("warp_paths", warp_paths, "reference"_a, "series"_a, "reach"_a, "threads"_a = 1);
  module.def("distances", distances, "series"_a, "others"_a, "reach"_a, "threads"_a = 1,
             "rough"_a = false);
  module.def("medoid", of_many(dtw::medoid), "series"_a, "reach"_a, "threads"_a = 1);
  module.def("likely_medoid", of_many(dtw::likely_medoid), "series"_a, "reach"_a, "threads"_a = 1);
  module.def("dba", dba, "series"_a, "initial"_a, "iterations"_a, "tolerance"_a, "reach"_a,
             "threads"_a = 1);
  module.def("instruction_sets", dtw::instruction_sets);
  module.def("use_instruction_set", dtw::use_instruction_set);
}

}  // namespace trodden::bindings
