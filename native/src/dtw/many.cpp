#include <cmath>
#include <numeric>

#include "align.hpp"
#include "parallel.hpp"

namespace trodden::dtw {
namespace {

// Series aligned at once by several threads: enough to keep them busy, few enough to hold the
// paths.
constexpr size_t kSeriesAtOnce = 256;

// Starting a thread takes about as long as filling this many cells.
constexpr double kCellsPerThread = 500'000;

double points_in(SeriesList series) {
  double points = 0;
  for (const Series& one : series) points += one.size;
  return points;
}

// As many of the threads as pay, to align so many points with each of the series.
size_t paying(size_t threads, double points, SeriesList series, Reach reach) {
  if (threads == 1) return 1;
  double cells = 0;
  for (const Series& one : series) cells += points * std::min(one.size, 2 * reach.window + 1);
  return std::max(1.0, std::min<double>(cells / kCellsPerThread, threads));
}

// The series in one task.
size_t group_size(Goal goal) {
  return goal == Goal::kRoughSum ? kMostLanes : kernels().width(goal);
}

size_t groups_in(size_t series, Goal goal) {
  return (series + group_size(goal) - 1) / group_size(goal);
}

// Float32 pays only where each series has enough partners to fill more lanes than float64 has.
Goal sum_for(Precision precision, size_t partners, Series a, Series b, Reach reach) {
  const bool pays = precision == Precision::kRough && partners > kMostLanes / 2;
  return pays ? quickest_sum(a, b, reach) : Goal::kSum;
}

// The series in order of length, so that those in neighbouring lanes are alike.
class ByLength {
 public:
  explicit ByLength(SeriesList series) : series_(series), order_(series.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    if (std::ranges::is_sorted(series, {}, &Series::size)) return;
    std::ranges::stable_sort(order_, {}, [&](size_t k) { return series[k].size; });
  }

  // Places wrap around.
  size_t index(size_t place) const { return order_[place % order_.size()]; }

  // Aligns a with a group of series from the place `first`, and calls take(index, best) on each.
  template <class Take>
  void align(Series a, size_t first, size_t end, Reach reach, Goal goal, Take take) const {
    std::vector<Comparison> comparisons;
    comparisons.reserve(group_size(goal));
    for (size_t place = first; place < std::min(end, first + group_size(goal)); ++place) {
      comparisons.push_back({series_[index(place)]});
    }
    dtw::align(a, comparisons, reach, goal);
    for (size_t k = 0; k < comparisons.size(); ++k) take(index(first + k), comparisons[k].best);
  }

 private:
  SeriesList series_;
  std::vector<size_t> order_;
};

std::vector<double> rectangle(SeriesList series, SeriesList others, Reach reach, Goal goal,
                              size_t threads) {
  // The larger side fills the lanes.
  const bool turned = series.size() > others.size();
  const SeriesList few = turned ? others : series, many = turned ? series : others;
  const ByLength sorted(many);
  std::vector<double> matrix(few.size() * many.size());
  threads = paying(threads, points_in(few), many, reach);
  in_parallel(few.size() * groups_in(many.size(), goal), threads, [&](size_t task) {
    const size_t i = task % few.size(), first = task / few.size() * group_size(goal);
    sorted.align(few[i], first, many.size(), reach, goal, [&](size_t j, Alignment& best) {
      matrix[turned ? j * few.size() + i : i * many.size() + j] = std::sqrt(best.cost);
    });
  });
  return matrix;
}

}  // namespace

double largest_magnitude(SeriesList series) {
  double largest = 0;
  for (const Series& one : series) {
    const double magnitude = kernels().largest_magnitude(one);
    if (std::isnan(magnitude)) return magnitude;
    largest = std::max(largest, magnitude);
  }
  return largest;
}

std::vector<Path> warp_paths(Series reference, SeriesList series, Reach reach, size_t threads) {
  const ByLength sorted(series);
  std::vector<Path> paths(series.size());
  threads = paying(threads, reference.size, series, reach);
  in_parallel(groups_in(series.size(), Goal::kPath), threads, [&](size_t group) {
    sorted.align(reference, group * group_size(Goal::kPath), series.size(), reach, Goal::kPath,
                 [&](size_t k, Alignment& best) { paths[k] = std::move(best.path); });
  });
  return paths;
}

void for_each_path(Series reference, SeriesList series, Reach reach, size_t threads,
                   const std::function<void(Series, const Path&)>& take) {
  std::vector<Series> sorted(series.begin(), series.end());
  if (!std::ranges::is_sorted(sorted, {}, &Series::size)) {
    std::ranges::stable_sort(sorted, {}, &Series::size);
  }
  threads = paying(threads, reference.size, series, reach);
  // Alone, a thread takes each group's paths while they are still in its cache.
  const size_t at_once = threads == 1 ? group_size(Goal::kPath) : kSeriesAtOnce;
  for (size_t first = 0; first < sorted.size(); first += at_once) {
    const auto some = SeriesList(sorted).subspan(first, std::min(at_once, sorted.size() - first));
    const auto paths = warp_paths(reference, some, reach, threads);
    for (size_t k = 0; k < some.size(); ++k) take(some[k], paths[k]);
  }
}

// Each series meets the half of the others that follow it round a circle. That covers every pair
// once, like a triangle of the matrix, but has no short rows that leave lanes empty.
std::vector<double> distances(SeriesList series, Reach reach, size_t threads, Precision precision) {
  const ByLength sorted(series);
  const size_t count = series.size();
  if (count == 0) return {};
  const Goal goal = sum_for(precision, count / 2, series.front(), series.back(), reach);
  std::vector<double> matrix(count * count);
  threads = paying(threads, points_in(series) / 2, series, reach);
  in_parallel(count, threads, [&](size_t place) {
    const size_t i = sorted.index(place), partners = (2 * place < count ? count : count - 1) / 2;
    for (size_t first = place + 1, end = first + partners; first < end; first += group_size(goal)) {
      sorted.align(series[i], first, end, reach, goal, [&](size_t j, Alignment& best) {
        matrix[i * count + j] = matrix[j * count + i] = std::sqrt(best.cost);
      });
    }
  });
  return matrix;
}

std::vector<double> distances(SeriesList series, SeriesList others, Reach reach, size_t threads,
                              Precision precision) {
  if (series.empty() || others.empty()) return {};
  const size_t partners = std::max(series.size(), others.size());
  const Goal goal = sum_for(precision, partners, series.front(), others.back(), reach);
  return rectangle(series, others, reach, goal, threads);
}

std::vector<double> frechet_distances(SeriesList series, SeriesList others, Reach reach,
                                      size_t threads) {
  return rectangle(series, others, reach, Goal::kLargest, threads);
}

}  // namespace trodden::dtw
