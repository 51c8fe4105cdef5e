#include "trodden/alignment.hpp"

#include <bit>
#include <stdexcept>

namespace trodden {
namespace {

// Of a typical fix. It weighs the points of one pass that are aligned with one point of the line.
constexpr double kFixVarianceM2 = 16;

// Half a step: each fix has a point with no more interpolation error, and so has all of a dense
// pass.
constexpr double kAtFixM = 2;
// Two steps from a fix, only a chord of over about 13 m has this interpolation error.
constexpr double kLongChordInterpolationM = 3.2;
// A chord runs along a line if it is within 25 degrees of its heading over 24 m to each side.
constexpr double kAlongCosine = 0.9;
constexpr size_t kHeadingReach = 6;

// A window this wide holds nearly every path, and up to this size it is quicker than
// coarse-to-fine.
constexpr size_t kWindow = 20, kPointsPerWidening = 64, kMaxWindowedPoints = 2000;

// The chord over `reach` points to each side of point i.
Point heading(LineView line, size_t i, size_t reach) {
  return line[std::min(i + reach, line.size() - 1)] - line[i - std::min(i, reach)];
}

// The nearest place on another line, among those that DTW aligns with a point.
struct Foot {
  double distance2;
  Point towards;
  uint32_t index;
  bool beyond_end;

  double distance() const { return std::sqrt(distance2); }
};

// The foot of a point on one of the two pieces of the line that meet at `vertex`.
inline Foot foot_near(Point point, LineView line, size_t vertex) {
  const size_t last = line.size() - 1;
  const bool ahead = dot(point - line[vertex], heading(line, vertex, 1)) > 0;
  const size_t end = std::clamp<size_t>(vertex + ahead, 1, last);
  const Point piece = line[end] - line[end - 1];
  const double reach = dot(point - line[end - 1], piece) / (dot(piece, piece) + 1e-12);
  const double share = std::min(std::max(reach, 0.0), 1.0);
  const Point off = line[end - 1] + piece * share - point;
  const bool beyond = (end == 1 && reach < 0) || (end == last && reach > 1);
  return {dot(off, off), off, static_cast<uint32_t>(end - (share < 0.5)), beyond};
}

// For each point of either line, the nearest of the other's points that the path aligns with it.
class Feet {
 public:
  Feet(LineView first, LineView second, const dtw::Path& path)
      : first_(first),
        second_(second),
        to_second_(first.size(), UINT64_MAX),
        to_first_(second.size(), UINT64_MAX) {
    for (const auto [i, j] : path) {
      const Point off = first[i] - second[j];
      const uint64_t key = uint64_t{std::bit_cast<uint32_t>(static_cast<float>(dot(off, off)))}
                           << 32;
      to_second_[i] = std::min(to_second_[i], key | static_cast<uint32_t>(j));
      to_first_[j] = std::min(to_first_[j], key | static_cast<uint32_t>(i));
    }
  }

  Foot on_second(size_t i) const {
    return foot_near(first_[i], second_, static_cast<uint32_t>(to_second_[i]));
  }
  Foot on_first(size_t j) const {
    return foot_near(second_[j], first_, static_cast<uint32_t>(to_first_[j]));
  }

 private:
  LineView first_, second_;
  // A key that sorts by distance and holds the index makes the search for the nearest branchless.
  std::vector<uint64_t> to_second_, to_first_;
};

double signed_offset(LineView line, size_t i, const Foot& foot) {
  return std::copysign(foot.distance(), cross(heading(line, i, 1), foot.towards));
}

// Whether the way from point i of the line to its foot is a true distance to the pass. A long chord
// that leaves a fix at an angle to the line may have cut off the very corner that the point is on.
bool reaches_a_fix(LineView line, size_t i, const Trace& pass, const Foot& foot) {
  const size_t at = foot.index;
  if (foot.beyond_end || pass.interpolation_m[at] > kAtFixM) return false;
  for (const size_t j : {at - std::min<size_t>(at, 2), at + 2}) {
    if (j >= pass.points.size() || pass.interpolation_m[j] <= kLongChordInterpolationM) continue;
    const Point ahead = heading(line, i, kHeadingReach), chord = heading(pass.points, j, 1);
    if (dot(ahead, chord) < kAlongCosine * norm(ahead) * norm(chord)) return false;
  }
  return true;
}

void check_size(LineView line) {
  if (line.size() < 2) throw std::invalid_argument("a line needs two points");
}

bool touches_edge(const dtw::Path& path, size_t window) {
  const int longer = path.back().i - path.back().j, width = static_cast<int>(window);
  int least = 0, most = 0;
  for (const auto [i, j] : path) least = std::min(least, i - j), most = std::max(most, i - j);
  return most >= std::max(longer, 0) + width || least <= std::min(longer, 0) - width;
}

// Lines at even steps keep pace with each other, so a narrow window is tried first.
std::vector<dtw::Path> paths_to(LineView line, std::span<const Trace> passes) {
  check_size(line);
  std::vector<dtw::Series> series;
  size_t longest = line.size();
  for (const Trace& pass : passes) {
    check_size(pass.points);
    series.emplace_back(pass.points);
    longest = std::max(longest, pass.points.size());
  }
  if (longest > kMaxWindowedPoints) return dtw::warp_paths(line, series, dtw::kCoarseToFine);
  const size_t window = kWindow + line.size() / kPointsPerWidening;
  std::vector<dtw::Path> paths = dtw::warp_paths(line, series, {.window = window});
  for (size_t k = 0; k < paths.size(); ++k) {
    if (touches_edge(paths[k], window)) paths[k] = dtw::warp_path(line, series[k], dtw::kExact);
  }
  return paths;
}

}  // namespace

std::vector<Vote> votes(LineView line, std::span<const Trace> passes) {
  const std::vector<dtw::Path> paths = paths_to(line, passes);
  std::vector<Vote> table(passes.size() * line.size());
  for (size_t k = 0; k < passes.size(); ++k) {
    const Trace& pass = passes[k];
    Vote* row = &table[k * line.size()];
    std::vector<double> totals(line.size());
    for (const auto [i, j] : paths[k]) {
      const double weight = 1 / (kFixVarianceM2 + interpolation_variance(pass.interpolation_m[j]));
      row[i] = {row[i].at + pass.points[j] * weight,
                row[i].interpolation_m + pass.interpolation_m[j] * weight,
                row[i].position + j * weight};
      totals[i] += weight;
    }
    for (size_t i = 0; i < line.size(); ++i) {
      const double share = 1 / totals[i];
      row[i] = {row[i].at * share, row[i].interpolation_m * share, row[i].position * share};
    }
  }
  return table;
}

std::vector<Gap> gaps(LineView line, std::span<const Trace> passes) {
  std::vector<Gap> table(passes.size() * line.size());
  const std::vector<dtw::Path> paths = paths_to(line, passes);
  for (size_t k = 0; k < passes.size(); ++k) {
    const Trace& pass = passes[k];
    Gap* row = &table[k * line.size()];
    const Feet feet(line, pass.points, paths[k]);
    for (size_t i = 0; i < line.size(); ++i) {
      const Foot foot = feet.on_second(i);
      if (!reaches_a_fix(line, i, pass, foot)) continue;
      row[i].offset_m = signed_offset(line, i, foot);
      row[i].count = 1;
    }
    for (size_t j = 0; j < pass.points.size(); ++j) {
      if (pass.interpolation_m[j] > kAtFixM) continue;
      const Foot foot = feet.on_first(j);
      if (foot.beyond_end) continue;
      row[foot.index].back_sum_m += foot.distance();
      row[foot.index].back_count += 1;
    }
  }
  return table;
}

Alignment align(LineView first, LineView second) {
  check_size(first);
  check_size(second);
  Alignment found{dtw::warp_path(first, second, dtw::kCoarseToFine), {}, {}};
  const Feet feet(first, second, found.path);
  for (const auto [i, j] : found.path) {
    found.apart_m.push_back(
        std::sqrt(std::max(feet.on_second(i).distance2, feet.on_first(j).distance2)));
  }
  for (size_t i = 0; i < first.size(); ++i) {
    found.offset_m.push_back(signed_offset(first, i, feet.on_second(i)));
  }
  return found;
}

}  // namespace trodden
