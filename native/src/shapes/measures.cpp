#include "../dtw/align.hpp"
#include "../dtw/parallel.hpp"
#include "trodden/shapes.hpp"

namespace trodden::shapes {
namespace {

template <class Measure>
std::vector<double> all_pairs(SeriesList series, SeriesList others, size_t threads,
                              Measure measure) {
  std::vector<double> matrix(series.size() * others.size());
  dtw::in_parallel(matrix.size(), threads, [&](size_t cell) {
    matrix[cell] = measure(series[cell / others.size()], others[cell % others.size()]);
  });
  return matrix;
}

size_t longest_common(Series a, Series b, double epsilon, size_t window) {
  const dtw::Diagonals diagonals(a.size, b.size, window);
  std::vector<int32_t> lengths(b.size + 1);  // with the first j points of b
  for (int64_t i = 0; i < static_cast<int64_t>(a.size); ++i) {
    const size_t first = std::max<int64_t>(0, i + diagonals.lowest);
    const size_t end = std::min<int64_t>(b.size, i + diagonals.highest + 1);
    int32_t diagonal = lengths[first], left = diagonal;
    for (size_t j = first; j < end; ++j) {
      const bool common = dtw::squared_distance(a[i], b[j], a.dims) <= epsilon * epsilon;
      left = std::max(left, std::max(lengths[j + 1], diagonal + common));
      diagonal = std::exchange(lengths[j + 1], left);
    }
  }
  return lengths.back();
}

}  // namespace

std::vector<double> hausdorff_distances(SeriesList series, SeriesList others, size_t threads) {
  return all_pairs(series, others, threads, dtw::hausdorff);
}

std::vector<double> lcss_distances(SeriesList series, SeriesList others, double epsilon,
                                   Reach reach, size_t threads) {
  return all_pairs(series, others, threads, [&](Series a, Series b) {
    const double shorter = std::min(a.size, b.size);
    return 1 - longest_common(a, b, epsilon, reach.window) / shorter;
  });
}

}  // namespace trodden::shapes
