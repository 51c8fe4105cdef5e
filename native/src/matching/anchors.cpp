#include "trodden/matching/anchors.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// Anchors are about this far apart, in metres and in multiples of the noise.
constexpr double kSpacingM = 15;
constexpr double kSpacingNoises = 1;
// At speed, junctions are further apart too.
constexpr double kSpacingS = 3.5;
// Scatter is averaged down to this, over no longer than the spacing.
constexpr double kWantedScatterM = 2;
// Corners are cut, and a road has a width, whatever the receiver.
constexpr double kLeastScatterM = 2.5;
constexpr double kRadiusM = 35;
constexpr double kRadiusNoises = 3;
// A stated accuracy worse than this says no more than that the fix is useless.
constexpr double kWorstAccuracyM = 200;

// The distance travelled differs from the expected by this share, and more so over a long step.
constexpr double kAdvanceShare = 0.3;
constexpr double kAdvanceSharePerS = 0.002;
constexpr double kLargestAdvanceShare = 0.6;
constexpr double kAdvanceNoise = 0.25;
// Roads wind, so they are longer than the chord by this share for each metre of a step.
constexpr double kWindingPerM = 0.001;
constexpr double kMostWinding = 0.3;
// A noisy step's speed is that of the steps around it, over this many times its noise.
constexpr double kSpeedWindowNoises = 8;

// The variance, on each axis, of the change in a fix's error over a time.
double change_m2(Noise noise, double scatter_m2, double time_s) {
  return 2 * (scatter_m2 + noise.drift_m * noise.drift_m * time_s / (time_s + kDriftTimeS));
}

// The speed around a fix, over long enough for the noise not to matter much.
double speed_at(std::span<const Fix> fixes, size_t i, size_t reach) {
  const Fix &a = fixes[i - std::min(i, reach)], &b = fixes[std::min(i + reach, fixes.size() - 1)];
  return norm(b.xy - a.xy) / std::max(b.time_s - a.time_s, 1e-3);
}

// The fix after `last` that is far enough on. The speed decides rather than the fix's own distance,
// which would pick fixes for their errors.
size_t next_anchor(std::span<const Fix> fixes, size_t last, double spacing_m, size_t reach) {
  const double speed_mps = std::max(speed_at(fixes, last, reach), 1e-3);
  const double wait_s = std::clamp(spacing_m / speed_mps, kSpacingS, kDriftTimeS);
  const double far_m = 3 * std::max(spacing_m, speed_mps * kSpacingS);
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
  while (reach < most && fixes[i + reach + 1].time_s - fixes[i - reach - 1].time_s <= span_s)
    ++reach;
  return reach;
}

// Noise lengthens chords. A step is taken at its word where it is long beside its noise, and
// otherwise shares the speed of the steps around it.
void expect_advances(std::span<Anchor> anchors, Noise noise) {
  std::vector<double> noise_m2(anchors.size()), moved_m2(anchors.size()), time_s2(anchors.size());
  for (size_t i = 1; i < anchors.size(); ++i) {
    Anchor& anchor = anchors[i];
    const double time_s = std::max(anchor.time_s - anchors[i - 1].time_s, 1e-3);
    anchor.chord_m = norm(anchor.frame.xy(anchors[i - 1].frame.origin));
    noise_m2[i] = change_m2(noise, (anchor.scatter_m2 + anchors[i - 1].scatter_m2) / 2, time_s);
    moved_m2[i] = anchor.chord_m * anchor.chord_m - 2 * noise_m2[i] * noise.evident_share;
    time_s2[i] = time_s * time_s;
  }
  for (size_t i = 1; i < anchors.size(); ++i) {
    Anchor& anchor = anchors[i];
    const double noise_m = std::sqrt(noise_m2[i] * noise.evident_share);
    double sum_m2 = moved_m2[i], sum_s2 = time_s2[i], covered_m = anchor.chord_m;
    for (size_t k = 1; k <= 12 && covered_m < 2 * kSpeedWindowNoises * noise_m; ++k) {
      for (const size_t j : {i - k, i + k}) {
        if (j == 0 || j >= anchors.size() || time_s2[j] > 16 * time_s2[i]) continue;
        sum_m2 += moved_m2[j];
        sum_s2 += time_s2[j];
        covered_m += anchors[j].chord_m;
      }
    }
    const double shared_m = std::sqrt(std::max(0.0, sum_m2) / sum_s2 * time_s2[i]);
    const double winding = std::min(kWindingPerM * anchor.chord_m, kMostWinding);
    anchor.advance_m = (1 + winding) * std::clamp(shared_m, anchor.chord_m - 3 * noise_m,
                                                  anchor.chord_m + 3 * noise_m);
    const double share =
        std::min(kAdvanceShare + kAdvanceSharePerS * std::sqrt(time_s2[i]), kLargestAdvanceShare);
    anchor.advance_m2 = std::pow(share * anchor.advance_m, 2) + kAdvanceNoise * noise_m2[i];
  }
}

}  // namespace

std::vector<Anchor> choose_anchors(const Recording& recording, std::span<const Fix> fixes,
                                   Noise noise) {
  const double spacing_m = std::max(kSpacingM, kSpacingNoises * noise.total_m());
  const auto speed_reach = static_cast<size_t>(1 + 2 * noise.total_m() * noise.evident_share);
  std::vector<Anchor> anchors;
  Frame frame = Frame::at(recording.places[0]);
  for (size_t i = 0; i < fixes.size(); i = next_anchor(fixes, i, spacing_m, speed_reach)) {
    const size_t reach = averaging_reach(fixes, i, noise, spacing_m);
    frame = anchors.emplace_back(anchor_at(recording, fixes, i, reach, noise, frame)).frame;
  }
  expect_advances(anchors, noise);
  return anchors;
}

}  // namespace trodden::matching
