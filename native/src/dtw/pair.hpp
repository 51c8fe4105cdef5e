// Aligning one pair.
#pragma once

#include "kernels.hpp"

namespace trodden::dtw {

Alignment align(Series a, Series b, Reach reach, Goal goal);

inline double squared_distance(const double* p, const double* q, size_t dims) {
  double sum = (p[0] - q[0]) * (p[0] - q[0]);
  for (size_t d = 1; d < dims; ++d) sum += (p[d] - q[d]) * (p[d] - q[d]);
  return sum;
}

// The least and the greatest j - i that a window allows.
struct Diagonals {
  int64_t lowest, highest;

  Diagonals(int64_t rows, int64_t columns, int64_t window)
      : lowest(std::max(1 - rows, std::min<int64_t>(0, columns - rows) - window)),
        highest(std::min(columns - 1, std::max<int64_t>(0, columns - rows) + window)) {}
};

}  // namespace trodden::dtw
