// Picks the band and the kernel.
#pragma once

#include "kernels.hpp"

namespace trodden::dtw {

Alignment align(Series a, Series b, Reach reach, Goal goal);

// Fills in each comparison's best alignment with a. Those of like length should be adjacent.
void align(Series a, std::span<Comparison> comparisons, Reach reach, Goal goal);

// Matches that fill the widest lanes. A rough sum is the same on every instruction set only if the
// comparisons come in the same groups, so they come in groups of this many.
inline constexpr size_t kMostLanes = 16;

// kRoughSum if float32 is precise enough for this pair, and so likely for its fellows; else kSum.
Goal quickest_sum(Series a, Series b, Reach reach);

inline double squared_distance(const double* p, const double* q, size_t dims) {
  double sum = (p[0] - q[0]) * (p[0] - q[0]);
  for (size_t d = 1; d < dims; ++d) sum += (p[d] - q[d]) * (p[d] - q[d]);
  return sum;
}

}  // namespace trodden::dtw
