#include <cmath>

#include "../clones.hpp"
#include "envelope.hpp"
#include "trodden/shapes.hpp"

namespace trodden::shapes {
namespace {

// Neighbouring stretches that are worked on together, one in each vector lane.
constexpr size_t kAtOnce = 16;
// Below these, in proportion to the level and absolutely, a spread may be rounding or underflow.
constexpr double kLeastShare = 1e-12, kLeastSpread = 1e-140;

// Adds one dimension's squared distances from the envelope, for the stretches from `values` on.
TRODDEN_ALSO_AVX2 void add_gaps(const double* values, size_t points, const double* low,
                                const double* high, size_t dims, double* totals) {
  double sums[kAtOnce] = {}, squares[kAtOnce] = {}, scales[kAtOnce], gaps[kAtOnce] = {};
  for (size_t i = 0; i < points; ++i) {
#pragma GCC unroll 4
    for (size_t s = 0; s < kAtOnce; ++s) {
      const double change = values[s + i] - values[s];
      sums[s] += change, squares[s] += change * change;
    }
  }
  for (size_t s = 0; s < kAtOnce; ++s) {
    sums[s] /= points;
    scales[s] = 1 / std::sqrt(squares[s] / points - sums[s] * sums[s]);
  }
  for (size_t i = 0; i < points; ++i) {
    const double least = low[i * dims], most = high[i * dims];
#pragma GCC unroll 4
    for (size_t s = 0; s < kAtOnce; ++s) {
      const double value = (values[s + i] - values[s] - sums[s]) * scales[s];
      const double above = value > least ? value : least;
      const double gap = value - (above < most ? above : most);
      gaps[s] += gap * gap;
    }
  }
  for (size_t s = 0; s < kAtOnce; ++s) {
    const bool varies = 1 / scales[s] > kLeastShare * std::abs(values[s]) + kLeastSpread;
    if (varies) totals[s] += gaps[s];
  }
}

}  // namespace

std::vector<double> stretch_bounds(Series query, Series series, size_t window) {
  const size_t points = query.size, count = series.size - points + 1;
  const Envelope envelope(query, window);
  std::vector<double> totals(count + kAtOnce), values(series.size + kAtOnce);
  for (size_t d = 0; d < series.dims; ++d) {
    for (size_t i = 0; i < series.size; ++i) values[i] = series[i][d];
    for (size_t start = 0; start < count; start += kAtOnce) {
      add_gaps(&values[start], points, &envelope.low[d], &envelope.high[d], query.dims,
               &totals[start]);
    }
  }
  totals.resize(count);
  // A variance from sums of changes loses at most a factor of points squared to rounding.
  const double slack = std::sqrt(points * query.dims) * (1e-9 + 1e-15 * points * points);
  for (double& total : totals) total = std::max(0.0, std::sqrt(total) - slack);
  return totals;
}

}  // namespace trodden::shapes
