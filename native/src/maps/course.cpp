#include <algorithm>
#include <cmath>

#include "trodden/maps.hpp"

namespace trodden::maps {
namespace {

// Where more of the steps than this go back on the one before, they are jitter and not travel.
constexpr double kJitterShare = 0.1;
constexpr double kMaxJitterM = 40;
// Halfway along a chord, the way is off it by about this share of the chord's quarter: on a
// straight, and in addition for each unit of the sine of the turn at either end.
constexpr double kStraightDoubt = 0.08, kTurnDoubt = 0.5;

struct Vertex {
  Point at;
  double fix;
  double from_fix_m = 0, turn = 0;
};

Point unit(Point p) { return p * (1 / std::max(norm(p), 1e-9)); }

double jitter_m(LineView fixes) {
  std::vector<double> reversals;
  for (size_t i = 2; i < fixes.size(); ++i) {
    const Point step = fixes[i] - fixes[i - 1];
    if (dot(step, fixes[i - 1] - fixes[i - 2]) < 0) reversals.push_back(norm(step));
  }
  if (reversals.size() <= kJitterShare * fixes.size()) return 0;
  const auto middle = reversals.begin() + reversals.size() / 2;
  std::ranges::nth_element(reversals, middle);
  return 1.5 * *middle < kMaxJitterM ? 1.5 * *middle : 0;
}

// The centre of each run of fixes that stay within the radius of it.
std::vector<Vertex> centres(LineView fixes, double radius_m) {
  std::vector<Vertex> found{{fixes[0], 0}};
  double count = 1;
  for (size_t i = 1; i < fixes.size(); ++i) {
    Vertex& last = found.back();
    if (norm(fixes[i] - last.at) <= radius_m) {
      last.at = between(last.at, fixes[i], 1 / ++count);
      last.fix += 0.5;
    } else {
      found.push_back({fixes[i], static_cast<double>(i)});
      count = 1;
    }
  }
  return found;
}

// A chord between two turns to the same side has cut a bend. The bend is a corner if the way runs
// straight before and after it, and an arc if it goes on turning as much.
std::vector<Vertex> with_bends(const std::vector<Vertex>& fixes) {
  const auto last = std::ssize(fixes) - 2;
  const auto heading = [&](ptrdiff_t i) {
    i = std::clamp<ptrdiff_t>(i, 0, last);
    return unit(fixes[i + 1].at - fixes[i].at);
  };
  const auto turn = [&](ptrdiff_t i) {
    return std::atan2(cross(heading(i - 1), heading(i)), dot(heading(i - 1), heading(i)));
  };
  std::vector<Vertex> found;
  std::array<double, 4> turns{0, 0, 0, turn(1)};
  for (ptrdiff_t i = 0; i <= last; ++i) {
    turns = {turns[1], turns[2], turns[3], turn(i + 2)};
    const double before = std::abs(turns[1]), after = std::abs(turns[2]);
    Vertex start = fixes[i];
    start.turn = std::min(1.0, before + after);
    found.push_back(start);
    if (turns[1] * turns[2] <= 0 || before + after > 2.2) continue;
    const Point a = fixes[i].at, b = fixes[i + 1].at;
    const Point corner =
        a + heading(i - 1) * (norm(b - a) * std::sin(after) / std::sin(before + after));
    const double sharpness =
        std::max(0.0, 1 - (std::abs(turns[0]) + std::abs(turns[3])) / (before + after));
    const double share = nearest_share(corner, a, b);
    const Point bend = between(between(a, b, share), corner, 0.2 + 0.8 * sharpness);
    const double to_a = norm(bend - a), to_b = norm(bend - b);
    found.push_back({bend, std::lerp(start.fix, fixes[i + 1].fix, share),
                     to_a * to_b / (to_a + to_b), start.turn});
  }
  found.push_back(fixes.back());
  return found;
}

}  // namespace

Course course(LineView fixes, double step_m) {
  const auto thinned = centres(fixes, std::max(step_m / 2, jitter_m(fixes)));
  if (thinned.size() < 2) return {};
  const auto vertices = with_bends(thinned);
  Line line;
  for (const Vertex& vertex : vertices) line.push_back(vertex.at);
  const auto along = distances_along(line);
  const auto steps = static_cast<size_t>(std::max(1.0, std::round(along.back() / step_m)));
  Course found;
  for (size_t k = 0, i = 0; k <= steps; ++k) {
    const double at = along.back() * k / steps;
    while (i + 2 < line.size() && along[i + 1] <= at) ++i;
    const Vertex &a = vertices[i], &b = vertices[i + 1];
    const double length = std::max(along[i + 1] - along[i], 1e-9), share = (at - along[i]) / length;
    const double from_fix_m = std::lerp(a.from_fix_m, b.from_fix_m, share) +
                              (a.from_fix_m + b.from_fix_m > 0 ? 0 : share * (1 - share) * length);
    found.points.push_back(between(a.at, b.at, share));
    found.doubt_m.push_back(from_fix_m * (kStraightDoubt + kTurnDoubt * a.turn));
    found.fix_positions.push_back(std::lerp(a.fix, b.fix, share));
  }
  return found;
}

}  // namespace trodden::maps
