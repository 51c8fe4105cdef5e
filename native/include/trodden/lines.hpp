// Polylines on a plane. All lengths are in metres.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden {

using Line = std::vector<Point>;
using LineView = std::span<const Point>;

inline Point between(Point a, Point b, double share) { return a + (b - a) * share; }

// How far from a (0) to b (1) the point nearest to p lies.
inline double nearest_share(Point p, Point a, Point b) {
  const double length2 = dot(b - a, b - a);
  return length2 > 0 ? std::clamp(dot(p - a, b - a) / length2, 0.0, 1.0) : 0.0;
}

// The length of the line up to each of its points.
std::vector<double> distances_along(LineView line);

// Evenly spaced points at most step_m apart, with both ends. The line must have a point.
Line resample(LineView line, double step_m);

// The indices of the points that Douglas-Peucker keeps. Distances are to the chord, not to the line
// through it, so a hairpin or a turnaround stays. The time is linear in the number of points.
std::vector<int64_t> simplify(LineView line, double tolerance_m);

}  // namespace trodden
