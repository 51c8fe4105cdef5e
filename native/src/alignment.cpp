#include "trodden/alignment.hpp"

#include <limits>
#include <stdexcept>

namespace trodden {
namespace {

// Of a typical fix. It weighs the points of one pass that are aligned with one point of the line.
constexpr double kFixVarianceM2 = 16;

// Half a step: each fix has a point with no more slack, and so has all of a dense pass.
constexpr double kAtFixM = 2;
// Two steps from a fix, only a chord of over about 13 m has this slack.
constexpr double kLongChordSlackM = 3.2;
// A chord runs along a line if it is within 25 degrees of its heading over 24 m to each side.
constexpr double kAlongCosine = 0.9;
constexpr size_t kHeadingReach = 6;

// The nearest place on another line, among those that DTW aligns with a point.
struct Foot {
  double distance2 = std::numeric_limits<double>::infinity();
  Point towards{};
  size_t index = 0;
  bool beyond_end = false;

  double distance() const { return std::sqrt(distance2); }

  // Tries the piece of the line that ends at point `end`, and the one that starts there.
  void try_around(Point point, LineView line, size_t end) {
    for (size_t k = std::max<size_t>(end, 1); k <= std::min(end + 1, line.size() - 1); ++k) {
      const double share = nearest_share(point, line[k - 1], line[k]);
      const Point off = between(line[k - 1], line[k], share) - point;
      if (dot(off, off) >= distance2) continue;
      const bool at_end = (k == 1 && share == 0) || (k + 1 == line.size() && share == 1);
      *this = {dot(off, off), off, share < 0.5 ? k - 1 : k, at_end};
    }
  }
};

// The foot of each point of the first line on the second, and the other way round.
struct Feet {
  std::vector<Foot> there, back;

  Feet(LineView first, LineView second, const dtw::Path& path)
      : there(first.size()), back(second.size()) {
    for (const auto [i, j] : path) {
      there[i].try_around(first[i], second, j);
      back[j].try_around(second[j], first, i);
    }
  }
};

// The chord over `reach` points to each side of point i.
Point heading(LineView line, size_t i, size_t reach) {
  return line[std::min(i + reach, line.size() - 1)] - line[i - std::min(i, reach)];
}

double signed_offset(LineView line, size_t i, const Foot& foot) {
  return std::copysign(foot.distance(), cross(heading(line, i, 1), foot.towards));
}

// Whether the way from point i of the line to its foot is a true distance to the pass. A long chord
// that leaves a fix at an angle to the line may have cut off the very corner that the point is on.
bool reaches_a_fix(LineView line, size_t i, const Trace& pass, const Foot& foot) {
  if (foot.beyond_end || pass.slack_m[foot.index] > kAtFixM) return false;
  const Point ahead = heading(line, i, kHeadingReach);
  for (const size_t j : {foot.index - std::min<size_t>(foot.index, 2), foot.index + 2}) {
    if (j >= pass.points.size() || pass.slack_m[j] <= kLongChordSlackM) continue;
    const Point chord = heading(pass.points, j, 1);
    if (dot(ahead, chord) < kAlongCosine * norm(ahead) * norm(chord)) return false;
  }
  return true;
}

dtw::Path path_between(LineView line, LineView other) {
  if (line.size() < 2 || other.size() < 2) throw std::invalid_argument("a line needs two points");
  return dtw::warp_path(line, other, dtw::kCoarseToFine);
}

}  // namespace

std::vector<Vote> votes(LineView line, std::span<const Trace> passes) {
  std::vector<Vote> table;
  table.reserve(passes.size() * line.size());
  for (const Trace& pass : passes) {
    const dtw::Path path = path_between(line, pass.points);
    for (size_t first = 0, k = 0; first < path.size(); first = k) {
      Vote sum{};
      double total = 0;
      for (; k < path.size() && path[k].i == path[first].i; ++k) {
        const int32_t j = path[k].j;
        const double weight = 1 / (kFixVarianceM2 + slack_variance(pass.slack_m[j]));
        sum = {sum.at + pass.points[j] * weight, sum.slack_m + pass.slack_m[j] * weight,
               sum.position + j * weight};
        total += weight;
      }
      const double share = 1 / total;
      table.push_back({sum.at * share, sum.slack_m * share, sum.position * share});
    }
  }
  return table;
}

std::vector<Gap> gaps(LineView line, std::span<const Trace> passes) {
  std::vector<Gap> table(passes.size() * line.size());
  Gap* row = table.data();
  for (const Trace& pass : passes) {
    const Feet feet(line, pass.points, path_between(line, pass.points));
    for (size_t i = 0; i < line.size(); ++i) {
      const Foot& foot = feet.there[i];
      if (!reaches_a_fix(line, i, pass, foot)) continue;
      row[i].offset_m = signed_offset(line, i, foot);
      row[i].count = 1;
    }
    for (size_t j = 0; j < pass.points.size(); ++j) {
      const Foot& foot = feet.back[j];
      if (foot.beyond_end || pass.slack_m[j] > kAtFixM) continue;
      row[foot.index].back_sum_m += foot.distance();
      row[foot.index].back_count += 1;
    }
    row += line.size();
  }
  return table;
}

Alignment align(LineView first, LineView second) {
  Alignment found{path_between(first, second), {}, {}};
  const Feet feet(first, second, found.path);
  for (const auto [i, j] : found.path) {
    found.apart_m.push_back(std::sqrt(std::max(feet.there[i].distance2, feet.back[j].distance2)));
  }
  for (size_t i = 0; i < first.size(); ++i) {
    found.offset_m.push_back(signed_offset(first, i, feet.there[i]));
  }
  return found;
}

}  // namespace trodden
