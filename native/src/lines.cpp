#include "trodden/lines.hpp"

#include <stdexcept>
#include <utility>

namespace trodden {
namespace {

// Douglas-Peucker is quadratic on laps and spirals, so it runs on stretches of this many points.
constexpr size_t kSimplifyStretch = 2048;

// The point between first and last that lies furthest from their chord, and that distance squared.
std::pair<size_t, double> furthest(LineView line, size_t first, size_t last) {
  std::pair<size_t, double> found{first, 0.0};
  const Point a = line[first], b = line[last];
  for (size_t i = first + 1; i < last; ++i) {
    const Point off = line[i] - between(a, b, nearest_share(line[i], a, b));
    if (dot(off, off) > found.second) found = {i, dot(off, off)};
  }
  return found;
}

}  // namespace

std::vector<double> distances_along(LineView line) {
  std::vector<double> along(line.size());
  for (size_t i = 1; i < line.size(); ++i) along[i] = along[i - 1] + norm(line[i] - line[i - 1]);
  return along;
}

Line resample(LineView line, double step_m) {
  if (line.empty() || !(step_m > 0)) throw std::invalid_argument("nothing to resample");
  const std::vector<double> along = distances_along(line);
  if (!std::isfinite(along.back())) throw std::invalid_argument("a point is not finite");
  const auto steps = static_cast<size_t>(std::ceil(along.back() / step_m));
  Line even{line.front()};
  even.reserve(steps + 1);
  for (size_t k = 1, i = 1; k < steps; ++k) {
    const double at = along.back() * k / steps;
    while (along[i] < at) ++i;
    even.push_back(between(line[i - 1], line[i], (at - along[i - 1]) / (along[i] - along[i - 1])));
  }
  even.push_back(line.back());
  return even;
}

std::vector<int64_t> simplify(LineView line, double tolerance_m) {
  if (line.empty()) return {};
  std::vector<int64_t> kept{0};
  std::vector<size_t> ends;
  for (size_t first = 0; first + 1 < line.size();) {
    if (ends.empty()) ends.push_back(std::min(first + kSimplifyStretch, line.size() - 1));
    const auto [index, distance2] = furthest(line, first, ends.back());
    if (distance2 > tolerance_m * tolerance_m) {
      ends.push_back(index);
    } else {
      first = ends.back();
      kept.push_back(static_cast<int64_t>(first));
      ends.pop_back();
    }
  }
  return kept;
}

}  // namespace trodden
