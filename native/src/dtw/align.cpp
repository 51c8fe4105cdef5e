#include "align.hpp"

#include <cmath>

#include "coarse.hpp"
#include "rough.hpp"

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
// In a wider window, antidiagonals fall out of the cache, and a wavefront loses little at the
// edges.
constexpr size_t kMostDiagonals = 400;

Band window_band(int32_t rows, int32_t columns, size_t window) {
  const Diagonals diagonals(rows, columns, window);
  const int32_t lowest = diagonals.lowest, highest = diagonals.highest;
  Band band(rows);
  for (int32_t i = 0; i < rows; ++i) {
    band[i] = {std::max(0, i + lowest), std::min(columns - 1, i + highest)};
  }
  return band;
}

Band band_around(const Path& coarse, int32_t rows, int32_t columns) {
  Band spans(coarse.back().i + 1);
  for (const IndexPair step : coarse) spans[step.i].last = step.j;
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
  const Path coarse = warp_path(coarser(a, kCoarsening), coarser(b, kCoarsening), reach);
  return band_around(coarse, a.size, b.size);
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
bool suit_lanes(Series a, std::span<const Comparison> comparisons, Reach reach, size_t width,
                size_t most_points) {
  size_t points = 0, longest = 0;
  for (const Comparison& comparison : comparisons) {
    points += comparison.series.size;
    longest = std::max(longest, comparison.series.size);
  }
  const size_t allowed = reach.coarse_to_fine ? kShortSeries : most_points;
  return std::max(a.size, longest) <= allowed && 3 * points > longest * width;
}

template <class Work>
void in_groups(std::span<Comparison> comparisons, size_t size, Work work) {
  for (size_t first = 0; first < comparisons.size(); first += size) {
    work(comparisons.subspan(first, std::min(size, comparisons.size() - first)));
  }
}

// In float32 where that holds, and the rest in float64.
void sum_roughly(Series a, std::span<Comparison> comparisons, Reach reach) {
  const RoughCheck check(a);
  if (check.fits(a) && suit_lanes(a, comparisons, reach, kMostLanes, kLongestRough)) {
    in_groups(comparisons, kernels().width(Goal::kRoughSum), [&](std::span<Comparison> some) {
      kernels().lanes(a, some, reach.window, Goal::kRoughSum);
    });
  }
  std::vector<Comparison> again;
  std::vector<Comparison*> doubtful;
  for (Comparison& comparison : comparisons) {
    if (check.holds(comparison.series, comparison.best.cost)) continue;
    again.push_back({comparison.series});
    doubtful.push_back(&comparison);
  }
  align(a, again, reach, Goal::kSum);
  for (size_t k = 0; k < again.size(); ++k) doubtful[k]->best.cost = again[k].best.cost;
}

}  // namespace

Goal quickest_sum(Series a, Series b, Reach reach) {
  const RoughCheck check(a);
  const bool holds = check.fits(b) && check.holds(b, align(a, b, reach, Goal::kSum).cost);
  return holds ? Goal::kRoughSum : Goal::kSum;
}

void align(Series a, std::span<Comparison> comparisons, Reach reach, Goal goal) {
  if (goal == Goal::kRoughSum) return sum_roughly(a, comparisons, reach);
  const size_t width = kernels().width(goal);
  in_groups(comparisons, width, [&](std::span<Comparison> some) {
    if (suit_lanes(a, some, reach, width, kLongestInLanes)) {
      kernels().lanes(a, some, reach.window, goal);
    } else {
      for (Comparison& comparison : some)
        comparison.best = align(a, comparison.series, reach, goal);
    }
  });
}

Alignment align(Series a, Series b, Reach reach, Goal goal) {
  const Diagonals window(a.size, b.size, reach.window);
  const size_t diagonals = window.highest - window.lowest + 1;
  // Antidiagonals also fill the band's two corners that lie outside the series.
  const bool narrow = diagonals <= std::min({kMostDiagonals, a.size, b.size});
  if (goal == Goal::kSum && narrow && !reach.coarse_to_fine) {
    return {kernels().antidiagonals(a, b, window), {}};
  }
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
