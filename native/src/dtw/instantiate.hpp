// Include this after switching an instruction set on, to compile every kernel for it.
#pragma once

#include "lanes.hpp"
#include "wavefront.hpp"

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

template <int Width>
constexpr Kernels kKernelsOfWidth = {wavefront<Width>, lanes<Width>, largest_magnitude<Width>,
                                     Width};

}  // namespace trodden::dtw
