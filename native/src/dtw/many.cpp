#include <cmath>
#include <numeric>

#include "align.hpp"
#include "parallel.hpp"

namespace trodden::dtw {
namespace {

// Series in one task: enough to fill the widest lanes.
constexpr size_t kGroup = 8;
// Series aligned at once: enough to keep every lane and thread busy, few enough to hold the paths.
constexpr size_t kSeriesAtOnce = 256;

size_t groups_in(size_t series) { return (series + kGroup - 1) / kGroup; }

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
    std::vector<Match> matches;
    matches.reserve(kGroup);
    for (size_t place = first; place < std::min(end, first + kGroup); ++place) {
      matches.push_back({series_[index(place)]});
    }
    dtw::align(a, matches, reach, goal);
    for (size_t k = 0; k < matches.size(); ++k) take(index(first + k), matches[k].best);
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
  in_parallel(few.size() * groups_in(many.size()), threads, [&](size_t task) {
    const size_t i = task % few.size(), first = task / few.size() * kGroup;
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
  in_parallel(groups_in(series.size()), threads, [&](size_t group) {
    sorted.align(reference, group * kGroup, series.size(), reach, Goal::kPath,
                 [&](size_t k, Alignment& best) { paths[k] = std::move(best.path); });
  });
  return paths;
}

void for_each_path(Series reference, SeriesList series, Reach reach, size_t threads,
                   const std::function<void(Series, const Path&)>& take) {
  for (size_t first = 0; first < series.size(); first += kSeriesAtOnce) {
    const auto some = series.subspan(first, std::min(kSeriesAtOnce, series.size() - first));
    const auto paths = warp_paths(reference, some, reach, threads);
    for (size_t k = 0; k < some.size(); ++k) take(some[k], paths[k]);
  }
}

// Each series meets the half of the others that follow it round a circle. That covers every pair
// once, like a triangle of the matrix, but has no short rows that leave lanes empty.
std::vector<double> distances(SeriesList series, Reach reach, size_t threads) {
  const ByLength sorted(series);
  const size_t count = series.size();
  std::vector<double> matrix(count * count);
  in_parallel(count, threads, [&](size_t place) {
    const size_t i = sorted.index(place), partners = (2 * place < count ? count : count - 1) / 2;
    for (size_t first = place + 1, end = first + partners; first < end; first += kGroup) {
      sorted.align(series[i], first, end, reach, Goal::kSum, [&](size_t j, Alignment& best) {
        matrix[i * count + j] = matrix[j * count + i] = std::sqrt(best.cost);
      });
    }
  });
  return matrix;
}

std::vector<double> distances(SeriesList series, SeriesList others, Reach reach, size_t threads) {
  return rectangle(series, others, reach, Goal::kSum, threads);
}

std::vector<double> frechet_distances(SeriesList series, SeriesList others, Reach reach,
                                      size_t threads) {
  return rectangle(series, others, reach, Goal::kLargest, threads);
}

}  // namespace trodden::dtw
