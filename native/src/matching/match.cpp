#include "trodden/matching/match.hpp"

#include "trodden/matching/noise.hpp"

namespace trodden::matching {
namespace {

// A track is matched again if it proves this many times noisier than was assumed. It takes more
// to overrule noise that the fixes themselves show.
constexpr double kNoiseSurprise = 1.3;
constexpr int kMostRounds = 3;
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

}  // namespace

Match match(const Graph& graph, const Recording& recording, Pace pace) {
  const std::vector<Fix> fixes = usable_fixes(recording, pace);
  if (recording.time_s.empty()) pace.brisk_mps *= kUntimedDetours;
  const std::optional<Noise> evident = noise_from_roughness(fixes);
  Noise noise = evident.value_or(kUsualNoise);
  for (int round = 1;; ++round) {
    const std::vector<Anchor> anchors = choose_anchors(recording, fixes, noise);
    const Path path = most_likely_path(graph, anchors, noise, pace);
    const Noise found = noise_from_residuals(residuals(path, anchors)).value_or(noise);
    const double ratio = found.total_m() / noise.total_m();
    const bool surprised = ratio > kNoiseSurprise + noise.evident_share / 2 ||
                           (!evident && ratio < 1 / kNoiseSurprise);
    if (!surprised || round == kMostRounds) {
      const std::vector<Run> runs = runs_of(graph, path, fixes, anchors, noise);
      return lay_out(graph, recording, fixes, anchors, noise, runs);
    }
    // Fixes that run smoothly show no more noise for lying further from the road.
    const double share = evident ? noise.evident_share / (ratio * ratio) : found.evident_share;
    noise = {found.drift_m, evident ? noise.scatter_m : found.scatter_m, share};
  }
}

}  // namespace trodden::matching
