#include "trodden/matching/match.hpp"

#include <algorithm>

#include "trodden/matching/noise.hpp"

namespace trodden::matching {
namespace {

// A track is matched again if it proves this many times noisier than was assumed. It takes more
// to overrule noise that the fixes themselves show.
constexpr double kNoiseSurprise = 1.3;
constexpr int kMostRounds = 2;
// A smooth track that strays from the roads by more than this is not on them: a train, or a boat.
constexpr double kMostSmoothDriftM = 9;
// With this much scatter, the fixes alone say little of the drift. It may be so many times smaller
// than they suggest, or so many times the scatter.
constexpr double kHidingScatterM = 2, kFalseDriftRatio = 2, kHiddenDriftScatters = 4;
// Without times, a route may be this many times as long as the step that it explains.
constexpr double kUntimedDetours = 4;

std::vector<Residual> residuals(const Path& path, std::span<const Anchor> anchors) {
  std::vector<Residual> found;
  for (const Position& position : path.positions) {
    if (path.visits[position.visit].arc == kNone) continue;
    found.push_back({position.left_m, anchors[position.anchor].time_s});
  }
  return found;
}

// The noise with which to match again, if a match shows that the assumed one was wrong.
std::optional<Noise> revised(Noise assumed, std::optional<Noise> evident, Noise found) {
  if (!evident) {
    const double ratio = found.total_m() / assumed.total_m();
    return std::max(ratio, 1 / ratio) > kNoiseSurprise ? std::optional(found) : std::nullopt;
  }
  Noise noise = assumed;
  if (assumed.scatter_m > kHidingScatterM) {
    const double found_m = found.total_m();
    const bool is_less = assumed.drift_m > kFalseDriftRatio * found_m;
    noise.drift_m = std::min(found_m, kHiddenDriftScatters * assumed.scatter_m);
    if (is_less || noise.drift_m > kNoiseSurprise * assumed.total_m()) return noise;
  }
  // Fixes that run smoothly show no more noise for lying further from the road.
  noise.drift_m = std::min(found.total_m(), std::max(kMostSmoothDriftM, 2 * evident->drift_m));
  const double ratio = noise.total_m() / assumed.total_m();
  noise.evident_share /= ratio * ratio;
  return ratio > kNoiseSurprise + assumed.evident_share / 2 ? std::optional(noise) : std::nullopt;
}

}  // namespace

Match match(const Graph& graph, const Recording& recording, Pace pace) {
  const std::vector<Fix> fixes = usable_fixes(recording, pace);
  if (recording.time_s.empty()) pace.brisk_mps *= kUntimedDetours;
  const std::optional<Noise> evident = noise_from_roughness(fixes);
  Noise noise = evident.value_or(kUsualNoise);
  for (int round = 1;; ++round) {
    const std::vector<Anchor> anchors = choose_anchors(recording, fixes, noise);
    const Path path = most_likely_path(graph, anchors, noise, pace);
    const auto better =
        revised(noise, evident, noise_from_residuals(residuals(path, anchors), noise));
    if (!better || round == kMostRounds) {
      const std::vector<Run> runs = runs_of(graph, path, fixes, anchors, noise);
      return lay_out(graph, recording, fixes, anchors, noise, pace, runs);
    }
    noise = *better;
  }
}

}  // namespace trodden::matching
