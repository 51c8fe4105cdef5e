#include "trodden/matching/anchors.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// Anchors are about this far apart, in metres and in multiples of the noise.
constexpr double kSpacingM = 15;
constexpr double kSpacingNoises = 1;
// At speed, junctions are further apart too.
constexpr double kSpacingS = 3;
// Scatter is averaged down to this, over no longer than the spacing.
constexpr double kWantedScatterM = 2;
// Corners are cut, and a road has a width, whatever the receiver.
constexpr double kLeastScatterM = 2.5;
// Fast roads are wider and are drawn more coarsely: by this share of a step, up to a limit.
constexpr double kCutShare = 0.1;
constexpr double kMostCutM = 6;
// No road is a candidate beyond this distance plus so many times the noise.
constexpr double kRadiusM = 35;
constexpr double kRadiusNoises = 3;
// A stated accuracy worse than this says no more than that the fix is useless.
constexpr double kWorstAccuracyM = 200;

// The distance travelled differs from the expected by this share, and more so over a long step.
constexpr double kAdvanceShare = 0.3;
constexpr double kAdvanceSharePerS = 0.007;
constexpr double kLargestAdvanceShare = 0.6;
// This share of a step's noise adds to that, since the expectation came from noisy fixes.
constexpr double kAdvanceNoise = 0.25;
// Roads wind, so they are longer than the chord by this share for each metre of a step.
constexpr double kWindingPerM = 0.001;
constexpr double kMostWinding = 0.3;
// Fixes that are about this long apart, or longer, can hide a loop or a hairpin. The distance is
// then in doubt by this many times what the chord lacks of the usual.
constexpr double kHidingS = 15;
constexpr double kHiddenDoubt = 2;
// A noisy step's speed is that of the steps around it, over this many times its noise, or so many
// steps on each side. One that takes kGapSteps times as long is a gap, and has no say.
constexpr double kSpeedWindowNoises = 16;
constexpr size_t kSpeedWindowSteps = 12;
constexpr double kGapSteps = 4;

// The variance, on each axis, of the change in a fix's error over a time.
double change_m2(Noise noise, double scatter_m2, double time_s) {
  return 2 * (scatter_m2 + noise.drift_m * noise.drift_m * time_s / (time_s + kDriftTimeS));
}

// The speed around a fix, over long enough for the noise not to matter much.
double speed_at(std::span<const Fix> fixes, size_t i, size_t reach) {
  const Fix &a = fixes[i - std::min(i, reach)], &b = fixes[std::min(i + reach, fixes.size() - 1)];
  return norm(b.xy - a.xy) / std::max(b.time_s - a.time_s, 1e-3);
}

// The fix after `last` that is far enough on. With noise, the speed decides sooner than the
// fix's own distance, which would pick fixes for their errors.
size_t next_anchor(std::span<const Fix> fixes, size_t last, double spacing_m, double noise_m) {
  const auto reach = static_cast<size_t>(1 + 2 * noise_m);
  const double speed_mps = std::max(speed_at(fixes, last, reach), 1e-3);
  const double wait_s = std::clamp(spacing_m / speed_mps, kSpacingS, kDriftTimeS);
  const double far_m = std::max(spacing_m, speed_mps * kSpacingS) + 2 * noise_m;
  size_t i = last + 1;
  for (; i + 1 < fixes.size(); ++i) {
    const Point moved = fixes[i].xy - fixes[last].xy;
    const bool before_gap = fixes[i + 1].time_s - fixes[i].time_s > 2 * wait_s;
    if (fixes[i].time_s - fixes[last].time_s >= wait_s || before_gap) break;
    if (dot(moved, moved) > far_m * far_m) break;
  }
  return i;
}

// The anchor for the mean of the fixes within `reach` of fix i.
Anchor anchor_at(const Recording& recording, std::span<const Fix> fixes, size_t i, size_t reach,
                 Noise noise, const Frame& nearby) {
  Point shift{0, 0};
  for (size_t j = i - reach; j <= i + reach; ++j) shift = shift + (fixes[j].xy - fixes[i].xy);
  const double share = 1.0 / (2 * reach + 1);
  const Frame frame = nearby.moved_to(recording.places[fixes[i].index]);
  double scatter_m2 = noise.scatter_m * noise.scatter_m * share + kLeastScatterM * kLeastScatterM;
  const double drift_m2 = noise.drift_m * noise.drift_m;
  if (!recording.accuracy_m.empty() && recording.accuracy_m[fixes[i].index] > 0) {
    const double stated_m = std::min(recording.accuracy_m[fixes[i].index], kWorstAccuracyM);
    scatter_m2 = std::max(scatter_m2, stated_m * stated_m - drift_m2);
  }
  return {frame.moved_to(frame.lon_lat(shift * share)),
          fixes[i].xy + shift * share,
          fixes[i].time_s,
          static_cast<uint32_t>(i),
          scatter_m2,
          kRadiusM + kRadiusNoises * std::sqrt(drift_m2 + scatter_m2)};
}

// How many fixes on each side of fix i to average with it.
size_t averaging_reach(std::span<const Fix> fixes, size_t i, Noise noise, double spacing_m) {
  const double wanted = (std::pow(noise.scatter_m / kWantedScatterM, 2) - 1) / 2;
  const size_t most =
      std::min({i, fixes.size() - 1 - i, static_cast<size_t>(std::max(wanted, 0.0))});
  if (most == 0) return 0;
  const double span_s = spacing_m / std::max(speed_at(fixes, i, 2 * most), spacing_m / kDriftTimeS);
  size_t reach = 0;
  while (reach < most && fixes[i + reach + 1].time_s - fixes[i - reach - 1].time_s <= span_s) {
    ++reach;
  }
  return reach;
}

// What the step to an anchor shows.
struct Stride {
  double time_s;
  double noise_m2;  // the variance that errors add to it, on each axis
  double moved_m2;  // its square, less what noise adds to that on average
};

// How far step i went, at the speed of enough steps around it to drown the noise.
double shared_advance_m(std::span<const Anchor> anchors, std::span<const Stride> strides, size_t i,
                        double noise_m) {
  const double time_s = strides[i].time_s;
  double sum_m2 = strides[i].moved_m2, sum_s2 = time_s * time_s, covered_m = anchors[i].chord_m;
  for (size_t k = 1; k <= kSpeedWindowSteps && covered_m < kSpeedWindowNoises * noise_m; ++k) {
    for (const size_t j : {i - k, i + k}) {
      if (j == 0 || j >= anchors.size() || strides[j].time_s > kGapSteps * time_s) continue;
      sum_m2 += strides[j].moved_m2;
      sum_s2 += strides[j].time_s * strides[j].time_s;
      covered_m += anchors[j].chord_m;
    }
  }
  return std::sqrt(std::max(0.0, sum_m2) / sum_s2) * time_s;
}

// How much further than its chord step i may have gone unseen, at the speed of a step beside it.
double hidden_m(std::span<const Anchor> anchors, std::span<const Stride> strides, size_t i) {
  double usual_m = 0;
  for (const size_t j : {i - 1, i + 1}) {
    if (j == 0 || j == anchors.size()) continue;
    usual_m = std::max(usual_m, std::sqrt(std::max(0.0, strides[j].moved_m2)) * strides[i].time_s /
                                    std::max(strides[j].time_s, 1.0));
  }
  const double lacking_m = usual_m - anchors[i].chord_m - std::sqrt(strides[i].noise_m2);
  const double between_fixes_s = strides[i].time_s / (anchors[i].fix - anchors[i - 1].fix);
  return std::max(0.0, lacking_m) / (1 + std::pow(kHidingS / between_fixes_s, 2));
}

// Noise lengthens chords. A step is taken at its word where it is long beside its noise, and
// otherwise shares the speed of the steps around it.
void expect_advances(std::span<Anchor> anchors, Noise noise) {
  std::vector<Stride> strides(anchors.size());
  for (size_t i = 1; i < anchors.size(); ++i) {
    const Anchor &from = anchors[i - 1], &to = anchors[i];
    const double time_s = std::max(to.time_s - from.time_s, 1e-3);
    const double chord_m = anchors[i].chord_m = norm(to.frame.xy(from.frame.origin));
    const double noise_m2 = change_m2(noise, (from.scatter_m2 + to.scatter_m2) / 2, time_s);
    strides[i] = {time_s, noise_m2, chord_m * chord_m - 2 * noise_m2 * noise.evident_share};
  }
  for (size_t i = 1; i < anchors.size(); ++i) {
    Anchor& anchor = anchors[i];
    const double noise_m = std::sqrt(strides[i].noise_m2 * noise.evident_share);
    const double straight_m =
        std::clamp(shared_advance_m(anchors, strides, i, noise_m), anchor.chord_m - 3 * noise_m,
                   anchor.chord_m + 3 * noise_m);
    const double share =
        std::min(kAdvanceShare + kAdvanceSharePerS * strides[i].time_s, kLargestAdvanceShare);
    anchor.advance_m = straight_m * (1 + std::min(kWindingPerM * anchor.chord_m, kMostWinding));
    anchor.advance_m2 = std::pow(share * anchor.advance_m, 2) +
                        kAdvanceNoise * strides[i].noise_m2 +
                        std::pow(kHiddenDoubt * hidden_m(anchors, strides, i), 2);
    anchor.scatter_m2 += std::pow(std::min(kCutShare * anchor.chord_m, kMostCutM), 2);
  }
}

}  // namespace

std::vector<Anchor> choose_anchors(const Recording& recording, std::span<const Fix> fixes,
                                   Noise noise) {
  const double spacing_m = std::max(kSpacingM, kSpacingNoises * noise.total_m());
  const double evident_m = noise.total_m() * std::sqrt(noise.evident_share);
  std::vector<Anchor> anchors;
  Frame frame = Frame::at(recording.places[0]);
  for (size_t i = 0; i < fixes.size(); i = next_anchor(fixes, i, spacing_m, evident_m)) {
    const size_t reach = averaging_reach(fixes, i, noise, spacing_m);
    frame = anchors.emplace_back(anchor_at(recording, fixes, i, reach, noise, frame)).frame;
  }
  expect_advances(anchors, noise);
  return anchors;
}

}  // namespace trodden::matching
