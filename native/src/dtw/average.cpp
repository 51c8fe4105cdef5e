#include <algorithm>
#include <cmath>
#include <numeric>

#include "coarse.hpp"

namespace trodden::dtw {
namespace {

// The series that are compared in full for a likely medoid.
constexpr size_t kFinalists = 4;
// Points to one of a sketch. The sketches of shorter series than this rank them badly.
constexpr size_t kSketchRun = 4, kShortestSketched = 64;

// Dims is 0 where the number of dimensions is not known in advance.
template <size_t Dims>
void add_votes(Series series, const Path& path, double* __restrict sums,
               size_t* __restrict counts) {
  const size_t dims = Dims ? Dims : series.dims;
  const auto vote = [=](IndexPair step) {
    double* __restrict sum = sums + step.i * dims;
    const double* __restrict point = series.values + step.j * dims;
    for (size_t d = 0; d < dims; ++d) sum[d] += point[d];
    ++counts[step.i];
  };
  // Neighbouring steps often add to the same sum, and would wait for each other.
  const size_t quarter = path.size() / 4;
  for (size_t k = 0; k < quarter; ++k) {
    for (size_t part = 0; part < 4; ++part) vote(path[part * quarter + k]);
  }
  for (size_t k = 4 * quarter; k < path.size(); ++k) vote(path[k]);
}

// The mean of the points aligned with each point of the centre.
std::vector<double> aligned_means(Series centre, SeriesList series, Reach reach, size_t threads) {
  const size_t dims = centre.dims;
  std::vector<double> sums(centre.size * dims);
  std::vector<size_t> counts(centre.size);
  const auto vote = dims == 1 ? add_votes<1> : dims == 2 ? add_votes<2> : add_votes<0>;
  for_each_path(centre, series, reach, threads,
                [&](Series one, const Path& path) { vote(one, path, sums.data(), counts.data()); });
  for (size_t i = 0; i < centre.size; ++i) {
    for (size_t d = 0; d < dims; ++d) sums[i * dims + d] /= counts[i];
  }
  return sums;
}

}  // namespace

std::vector<size_t> by_centrality(std::span<const double> matrix, size_t columns) {
  std::vector<double> sums;
  for (auto row = matrix.begin(); row != matrix.end(); row += columns) {
    sums.push_back(std::inner_product(row, row + columns, row, 0.0));
  }
  std::vector<size_t> rows(sums.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](size_t row) { return sums[row]; });
  return rows;
}

size_t medoid(SeriesList series, Reach reach, size_t threads) {
  return by_centrality(distances(series, reach, threads), series.size())[0];
}

size_t likely_medoid(SeriesList series, Reach reach, size_t threads) {
  const size_t count = series.size();
  const size_t shortest = std::ranges::min(series, {}, &Series::size).size;
  if (count <= 2 * kFinalists || shortest < kShortestSketched)
    return medoid(series, reach, threads);
  const Sketches sketches(series, kSketchRun, reach);
  const auto ranked = by_centrality(
      distances(sketches.series(), sketches.reach(), threads, Precision::kRough), count);
  std::vector<Series> finalists;
  for (size_t rank = 0; rank < kFinalists; ++rank) finalists.push_back(series[ranked[rank]]);
  const auto in_full = distances(finalists, series, reach, threads, Precision::kRough);
  return ranked[by_centrality(in_full, count)[0]];
}

std::vector<double> dba(SeriesList series, Series initial, size_t iterations, double tolerance,
                        Reach reach, size_t threads) {
  std::vector<double> centre(initial[0], initial[initial.size]);
  const auto settled = [&](double from, double to) { return std::abs(to - from) <= tolerance; };
  for (size_t done = 0; done < iterations; ++done) {
    auto next = aligned_means({centre.data(), initial.size, initial.dims}, series, reach, threads);
    std::swap(centre, next);
    if (std::ranges::equal(centre, next, settled)) break;
  }
  return centre;
}

}  // namespace trodden::dtw
