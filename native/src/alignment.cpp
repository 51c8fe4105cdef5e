#include "trodden/alignment.hpp"

#include <limits>
#include <stdexcept>

namespace trodden {
namespace {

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

double signed_offset(LineView line, size_t i, const Foot& foot) {
  const Point ahead = line[std::min(i + 1, line.size() - 1)] - line[i > 0 ? i - 1 : 0];
  return std::copysign(foot.distance(), cross(ahead, foot.towards));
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
      for (; k < path.size() && path[k].i == path[first].i; ++k) {
        const int32_t j = path[k].j;
        sum = {sum.at + pass.points[j], sum.slack_m + pass.slack_m[j], sum.position + j};
      }
      const double share = 1.0 / static_cast<double>(k - first);
      table.push_back({sum.at * share, sum.slack_m * share, sum.position * share});
    }
  }
  return table;
}

std::vector<Gap> gaps(LineView line, std::span<const Trace> passes, double max_slack_m) {
  std::vector<Gap> table(passes.size() * line.size());
  Gap* row = table.data();
  for (const Trace& pass : passes) {
    const Feet feet(line, pass.points, path_between(line, pass.points));
    for (size_t i = 0; i < line.size(); ++i) {
      const Foot& foot = feet.there[i];
      if (foot.beyond_end || pass.slack_m[foot.index] > max_slack_m) continue;
      row[i].offset_m = signed_offset(line, i, foot);
      row[i].count = 1;
    }
    for (size_t j = 0; j < pass.points.size(); ++j) {
      const Foot& foot = feet.back[j];
      if (foot.beyond_end || pass.slack_m[j] > max_slack_m) continue;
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
