#include "align.hpp"

#include <cmath>

namespace trodden::dtw {
namespace {

// Points to one coarse point. All the coarser levels together then add a third to the work.
constexpr int32_t kCoarsening = 4;
// Points by which the band reaches past the coarse path: two coarse points on every side.
constexpr int32_t kMargin = 8;
// With no more points than this in a series, a band saves less than it costs to find.
constexpr size_t kShortSeries = 96;
// Points. Past this, the rows of all lanes fall out of the cache and their paths take over 100 MB.
constexpr size_t kLongestInLanes = 8192;

Band window_band(int64_t rows, int64_t columns, size_t window) {
  const Diagonals diagonals(rows, columns, window);
  Band band(rows);
  for (int64_t i = 0; i < rows; ++i) {
    band[i].first = std::max<int64_t>(0, i + diagonals.lowest);
    band[i].last = std::min(columns - 1, i + diagonals.highest);
  }
  return band;
}

// The means of runs of points.
class Coarse {
 public:
  explicit Coarse(Series fine)
      : dims_(fine.dims), values_((fine.size + kCoarsening - 1) / kCoarsening * dims_) {
    double* mean = values_.data();
    for (size_t i = 0; i < fine.size; i += kCoarsening) {
      for (size_t d = 0; d < dims_; ++d) {
        double sum = 0;
        for (size_t k = 0; k < kCoarsening; ++k) sum += fine[std::min(i + k, fine.size - 1)][d];
        *mean++ = sum / kCoarsening;
      }
    }
  }

  operator Series() const { return {values_.data(), values_.size() / dims_, dims_}; }

 private:
  size_t dims_;
  std::vector<double> values_;
};

Band band_around(const Path& coarse, int32_t rows, int32_t columns) {
  Band spans(coarse.back().i + 1);
  for (const Step step : coarse) spans[step.i].last = step.j;
  for (auto step = coarse.rbegin(); step != coarse.rend(); ++step) spans[step->i].first = step->j;
  Band band(rows);
  for (int32_t i = 0; i < rows; ++i) {
    const int32_t first = spans[std::max(0, i - kMargin) / kCoarsening].first;
    const int32_t last = spans[std::min(rows - 1, i + kMargin) / kCoarsening].last;
    band[i].first = std::max(0, first * kCoarsening - kMargin);
    band[i].last = std::min(columns, (last + 1) * kCoarsening + kMargin) - 1;
  }
  return band;
}

Band band_for(Series a, Series b, Reach reach) {
  if (!reach.coarse_to_fine) return window_band(a.size, b.size, reach.window);
  if (std::min(a.size, b.size) <= kShortSeries) return band_for(a, b, kExact);
  return band_around(warp_path(Coarse(a), Coarse(b), reach), a.size, b.size);
}

// A band with every path whose squared distances are all within the limit. There must be one.
Band band_within(Series a, Series b, double limit) {
  const auto too_far = [&](size_t i, size_t j) {
    return squared_distance(a[i], b[j], a.dims) > limit;
  };
  Band band(a.size);
  for (size_t i = 0, j = 0; i < a.size; ++i) {
    while (too_far(i, j)) ++j;
    band[i].first = j;
  }
  for (size_t i = a.size, j = b.size - 1; i-- > 0;) {
    while (too_far(i, j)) --j;
    band[i].last = j;
  }
  return band;
}

// Lanes all take as long as the longest series, so they pay only while enough of them is real work.
bool suit_lanes(Series a, std::span<const Match> matches, Reach reach) {
  size_t points = 0, longest = 0;
  for (const Match& match : matches) {
    points += match.series.size;
    longest = std::max(longest, match.series.size);
  }
  const size_t allowed = reach.coarse_to_fine ? kShortSeries : kLongestInLanes;
  return std::max(a.size, longest) <= allowed && 3 * points > longest * kernels().width;
}

}  // namespace

void align(Series a, std::span<Match> matches, Reach reach, Goal goal) {
  const Kernels& kernel = kernels();
  for (size_t first = 0; first < matches.size(); first += kernel.width) {
    const auto some = matches.subspan(first, std::min(kernel.width, matches.size() - first));
    if (suit_lanes(a, some, reach)) {
      kernel.lanes(a, some, reach.window, goal);
    } else {
      for (Match& match : some) match.best = align(a, match.series, reach, goal);
    }
  }
}

Alignment align(Series a, Series b, Reach reach, Goal goal) {
  return kernels().wavefront(a, b, band_for(a, b, reach), goal);
}

double distance(Series a, Series b, Reach reach) {
  return std::sqrt(align(a, b, reach, Goal::kSum).cost);
}

Path warp_path(Series a, Series b, Reach reach) { return align(a, b, reach, Goal::kPath).path; }

double frechet(Series a, Series b) {
  const double bound = align(a, b, kCoarseToFine, Goal::kLargest).cost;
  return std::sqrt(kernels().wavefront(a, b, band_within(a, b, bound), Goal::kLargest).cost);
}

}  // namespace trodden::dtw
