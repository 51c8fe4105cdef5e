#include <cmath>

#include "align.hpp"

namespace trodden::dtw {
namespace {

// Each pass over a series takes this many times as many points as the one before.
constexpr size_t kRefinement = 8;

// The squared distance to the nearest point of b, or to the first one found within `enough`. The
// search spreads both ways from `near`, and leaves that at the point found.
double nearest(const double* point, Series b, double enough, size_t& near) {
  const size_t from = near;
  double least = kInfinity;
  const auto consider = [&](size_t j) {
    const double squared = squared_distance(point, b[j], b.dims);
    if (squared < least) least = squared, near = j;
  };
  for (size_t gap = 0; least > enough && (gap < from || from + gap < b.size); ++gap) {
    if (from + gap < b.size) consider(from + gap);
    if (gap < from && least > enough) consider(from - gap - 1);
  }
  return least;
}

// Only a point that raises the maximum needs a full search (Taha and Hanbury, 2015). Sparse passes
// come first, so that few points do, even where the lines part steadily.
double farthest(Series a, Series b, double largest) {
  size_t stride = a.size;
  do {
    stride = std::max<size_t>(stride / kRefinement, 1);
    size_t near = 0;
    for (size_t i = 0; i < a.size; i += stride) {
      largest = std::max(largest, nearest(a[i], b, largest, near));
    }
  } while (stride > 1);
  return largest;
}

}  // namespace

double hausdorff(Series a, Series b) { return std::sqrt(farthest(b, a, farthest(a, b, 0))); }

}  // namespace trodden::dtw
