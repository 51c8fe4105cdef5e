// When float32 is precise enough.
#pragma once

#include <cmath>

#include "align.hpp"

namespace trodden::dtw {

// Points. Past this, the rounding of a sum in float32 alone could use up half of the tolerance.
inline constexpr size_t kLongestRough = 800;

// Whether a cost that is found in float32 is sure to give a distance within the tolerance.
class RoughCheck {
 public:
  explicit RoughCheck(Series a) : a_(a) {
    for (size_t i = 0; i < a.size; ++i) {
      squared_radius_ = std::max(squared_radius_, squared_distance(a[i], origin_of(a), a.dims));
    }
  }

  bool fits(Series b) const {
    return std::max(a_.size, b.size) <= kLongestRough && squared_radius_ < kLargestCost;
  }

  // Each addition along a path may round the total, which counts half in its root. Each step's two
  // points may be rounded too, by more the farther they are from the origin.
  bool holds(Series b, double cost) const {
    const double steps = a_.size + b.size;
    const double from_sums = (steps + a_.dims + 4) / 2;
    const double from_points = 2 * std::sqrt(steps * squared_radius_ / cost);
    return cost > kSmallestCost && cost < kLargestCost &&
           (from_sums + from_points) * kRounding <= kTolerance;
  }

 private:
  static constexpr double kTolerance = 1e-4;  // relative
  static constexpr double kRounding = std::numeric_limits<float>::epsilon() / 2;
  // Well within the range of a float32.
  static constexpr double kSmallestCost = 1e-25, kLargestCost = 1e35;

  Series a_;
  double squared_radius_ = 0;
};

}  // namespace trodden::dtw
