#include <cmath>
#include <numeric>

#include "align.hpp"
#include "parallel.hpp"

namespace trodden::dtw {
namespace {

// Series aligned together: enough to fill the widest lanes.
constexpr size_t kGroup = 8;

// Indices of series, in groups of like length.
class Groups {
 public:
  explicit Groups(SeriesList series) : series_(series), order_(series.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](size_t k) { return series[k].size; });
  }

  size_t size() const { return (order_.size() + kGroup - 1) / kGroup; }
  size_t index(size_t place) const { return order_[place]; }

  // Aligns a with a group's series before the place `end`, and calls take(index, alignment) on
  // each.
  template <class Take>
  void align(Series a, size_t group, size_t end, Reach reach, Goal goal, Take take) const {
    const size_t first = group * kGroup;
    std::vector<Match> matches;
    matches.reserve(kGroup);
    for (size_t place = first; place < std::min(end, first + kGroup); ++place) {
      matches.push_back({series_[order_[place]]});
    }
    dtw::align(a, matches, reach, goal);
    for (size_t k = 0; k < matches.size(); ++k) take(order_[first + k], matches[k].best);
  }

 private:
  SeriesList series_;
  std::vector<size_t> order_;
};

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
  const Groups groups(series);
  std::vector<Path> paths(series.size());
  in_parallel(groups.size(), threads, [&](size_t group) {
    groups.align(reference, group, series.size(), reach, Goal::kPath,
                 [&](size_t k, Alignment& best) { paths[k] = std::move(best.path); });
  });
  return paths;
}

std::vector<double> distances(SeriesList series, Reach reach, size_t threads) {
  const Groups groups(series);
  const size_t count = series.size();
  std::vector<double> matrix(count * count);
  in_parallel(count, threads, [&](size_t task) {
    // The longest rows go first, so that the threads finish together.
    const size_t place = count - 1 - task, i = groups.index(place);
    for (size_t group = 0; group * kGroup < place; ++group) {
      groups.align(series[i], group, place, reach, Goal::kSum, [&](size_t j, Alignment& best) {
        matrix[i * count + j] = matrix[j * count + i] = std::sqrt(best.cost);
      });
    }
  });
  return matrix;
}

std::vector<double> distances(SeriesList series, SeriesList others, Reach reach, size_t threads) {
  // The larger side fills the lanes.
  const bool turned = series.size() > others.size();
  const SeriesList few = turned ? others : series, many = turned ? series : others;
  const Groups groups(many);
  std::vector<double> matrix(few.size() * many.size());
  in_parallel(few.size() * groups.size(), threads, [&](size_t task) {
    const size_t i = task % few.size(), group = task / few.size();
    groups.align(few[i], group, many.size(), reach, Goal::kSum, [&](size_t j, Alignment& best) {
      matrix[turned ? j * few.size() + i : i * many.size() + j] = std::sqrt(best.cost);
    });
  });
  return matrix;
}

}  // namespace trodden::dtw
