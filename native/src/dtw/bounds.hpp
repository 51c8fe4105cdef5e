// What one look at each value tells.
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

// Without their signs, doubles are in the order of their bits, and NaN comes after infinity.
template <int Width>
double largest_magnitude(Series series) {
  int64_t largest = 0;
  for (size_t k = 0; k < series.size * series.dims; ++k) {
    largest = std::max(largest, std::bit_cast<int64_t>(series.values[k]) & INT64_MAX);
  }
  return std::bit_cast<double>(largest);
}

// Each point is at least as far from its partners as from their envelope (Keogh's bound), and the
// best path costs no more than the diagonal.
template <int Width>
Bounds bounds(Series series, const double* query, const double* low, const double* high) {
  using V = Vectors<Width>;
  const size_t size = series.size * series.dims;
  typename V::Values lower{}, upper{};
  size_t k = 0;
  for (; k + Width <= size; k += Width) {
    const auto values = V::load(series.values + k), above = V::max(values, V::load(low + k));
    lower += V::square(values - (above < V::load(high + k) ? above : V::load(high + k)));
    upper += V::square(values - V::load(query + k));
  }
  Bounds sums{0, 0};
  for (int lane = 0; lane < Width; ++lane) sums.lower += lower[lane], sums.upper += upper[lane];
  for (; k < size; ++k) {
    const double value = series.values[k], outside = value - std::clamp(value, low[k], high[k]);
    sums.lower += outside * outside;
    sums.upper += (value - query[k]) * (value - query[k]);
  }
  return sums;
}

}  // namespace trodden::dtw
