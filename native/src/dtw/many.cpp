#include <numeric>

#include "pair.hpp"
#include "parallel.hpp"

namespace trodden::dtw {

std::vector<Path> warp_paths(Series reference, SeriesList series, Reach reach, size_t threads) {
  std::vector<Path> paths(series.size());
  in_parallel(series.size(), threads,
              [&](size_t k) { paths[k] = warp_path(reference, series[k], reach); });
  return paths;
}

std::vector<double> distances(SeriesList series, Reach reach, size_t threads) {
  const size_t count = series.size();
  std::vector<double> matrix(count * count);
  in_parallel(count, threads, [&](size_t i) {
    for (size_t j = i + 1; j < count; ++j) {
      matrix[i * count + j] = matrix[j * count + i] = distance(series[i], series[j], reach);
    }
  });
  return matrix;
}

std::vector<double> distances(SeriesList series, SeriesList others, Reach reach, size_t threads) {
  std::vector<double> matrix(series.size() * others.size());
  in_parallel(matrix.size(), threads, [&](size_t k) {
    matrix[k] = distance(series[k / others.size()], others[k % others.size()], reach);
  });
  return matrix;
}

}  // namespace trodden::dtw
