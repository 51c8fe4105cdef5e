// The range that a query's values have within a window, for Keogh's lower bound on DTW.
#pragma once

#include <algorithm>

#include "trodden/dtw.hpp"

namespace trodden::shapes {

// For each point, the extreme value of each dimension within the window. The end points stand for
// themselves, since every path aligns them with the other series' ends.
template <class Pick>
std::vector<double> extremes(dtw::Series query, size_t window, Pick pick) {
  std::vector<double> envelope(query[0], query[query.size]), wider(envelope.size());
  const size_t last = query.size - 1, dims = query.dims;
  window = std::min(window, last);
  // Three neighbouring windows make one three times as wide.
  for (size_t reach = 0, step; reach < window; reach += step, std::swap(envelope, wider)) {
    step = std::min(2 * reach + 1, window - reach);
    for (size_t d = 0; d < dims; ++d) {
      const auto at = [&](size_t i) { return envelope[i * dims + d]; };
      for (size_t i = 0; i <= last; ++i) {
        wider[i * dims + d] =
            pick(at(i), pick(at(i - std::min(i, step)), at(std::min(i + step, last))));
      }
    }
  }
  for (const size_t end : {size_t{0}, last}) std::copy_n(query[end], dims, &envelope[end * dims]);
  return envelope;
}

struct Envelope {
  std::vector<double> low, high;

  Envelope(dtw::Series query, size_t window)
      : low(extremes(query, window, [](double a, double b) { return std::min(a, b); })),
        high(extremes(query, window, [](double a, double b) { return std::max(a, b); })) {}
};

}  // namespace trodden::shapes
