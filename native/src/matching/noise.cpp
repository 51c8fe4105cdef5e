#include "trodden/matching/noise.hpp"

#include <algorithm>
#include <numbers>
#include <vector>

#include "trodden/lines.hpp"

namespace trodden::matching {
namespace {

// Lanes, pavements and the map's own errors keep even a perfect receiver this far from the line.
constexpr double kLeastDriftM = 5;
// Beyond this, a track is more likely off the map than so noisy.
constexpr double kMostNoiseM = 50;
constexpr size_t kLeastSamples = 8, kMostSamples = 600;
// With longer steps than these, turning and braking look like noise. Walkers can wait longer.
constexpr double kDenseS = 3, kDenseM = 45, kSlowDenseS = 12, kSlowDenseM = 25;
// Scatter hides the drift at short lags, and can pass for it by chance. A lag this long shows it
// better. As bends count too, it gives only an upper bound, with a margin for its own error.
constexpr double kLongLagS = 8, kLongLagMargin = 1.3;
// An assumed noise counts for as much as this many residuals.
constexpr double kAssumedSamples = 10;
// The median of a squared standard normal.
constexpr double kMedianSquare = 0.455;

double median(std::vector<double>& values) {
  const auto middle = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The variance on each axis of a fix about the line between the fixes `lag` before and after it.
double roughness_m2(std::span<const Fix> fixes, size_t lag, size_t stride) {
  std::vector<double> squares;
  for (size_t i = lag; i + lag < fixes.size(); i += stride) {
    const Fix &a = fixes[i - lag], &b = fixes[i + lag];
    const double span_s = b.time_s - a.time_s;
    const double share = span_s > 0 ? (fixes[i].time_s - a.time_s) / span_s : 0.5;
    const Point off = fixes[i].xy - between(a.xy, b.xy, share);
    squares.push_back(dot(off, off));
  }
  return median(squares) / (2 * std::numbers::ln2);
}

// The same for an error of unit variance, of which a share is kept over the lag.
double roughness(double kept) { return 1.5 - 2 * kept + kept * kept / 2; }

Noise bounded(double drift_m2, double scatter_m2) {
  const double allowed_m2 = std::max(drift_m2, kLeastDriftM * kLeastDriftM);
  return {std::min(std::sqrt(allowed_m2), kMostNoiseM),
          std::min(std::sqrt(scatter_m2), kMostNoiseM),
          (drift_m2 + scatter_m2) / (allowed_m2 + scatter_m2)};
}

}  // namespace

std::optional<Noise> noise_from_roughness(std::span<const Fix> fixes) {
  if (fixes.size() < kLeastSamples + 4) return std::nullopt;
  const size_t stride = 1 + fixes.size() / kMostSamples;
  std::vector<double> steps_s, steps_m2;
  for (size_t i = 1; i < fixes.size(); i += 4 * stride - 3) {
    const Point step = fixes[i].xy - fixes[i - 1].xy;
    steps_s.push_back(fixes[i].time_s - fixes[i - 1].time_s);
    steps_m2.push_back(dot(step, step));
  }
  const double step_s = std::max(median(steps_s), 0.1);
  const double step_m = std::sqrt(median(steps_m2));
  if (step_m > (step_s <= kDenseS ? kDenseM : kSlowDenseM) || step_s > kSlowDenseS)
    return std::nullopt;
  // Scatter is as rough at any lag, and drift is rougher at a longer one.
  const double near_m2 = roughness_m2(fixes, 1, stride);
  const double kept = std::exp(-step_s / kDriftTimeS), near = roughness(kept);
  const auto drift_from = [&](size_t lag) {
    const double added = roughness(std::pow(kept, lag)) - near;
    return std::clamp((roughness_m2(fixes, lag, stride) - near_m2) / added, 0.0, near_m2 / near);
  };
  double drift_m2 = drift_from(2);
  const size_t lag = std::min(static_cast<size_t>(kLongLagS / step_s), fixes.size() / 4);
  if (lag > 2 && drift_m2 > kLeastDriftM * kLeastDriftM) {
    drift_m2 = std::min(drift_m2, kLongLagMargin * drift_from(lag));
  }
  return bounded(drift_m2, std::max(0.0, near_m2 - drift_m2 * near) / roughness(0));
}

Noise noise_from_residuals(std::span<const Residual> residuals, Noise assumed) {
  if (residuals.size() < kLeastSamples) return assumed;
  std::vector<double> squares, changes, steps_s;
  for (size_t i = 1; i < residuals.size(); i += 1 + residuals.size() / kMostSamples) {
    squares.push_back(std::pow(residuals[i].left_m, 2));
    changes.push_back(std::pow(residuals[i].left_m - residuals[i - 1].left_m, 2) / 2);
    steps_s.push_back(residuals[i].time_s - residuals[i - 1].time_s);
  }
  // Half the variance of a change is the scatter's, and the share of the drift's that is not kept.
  const double total_m2 = median(squares) / kMedianSquare;
  const double change_m2 = median(changes) / kMedianSquare;
  const double kept = std::max(std::exp(-median(steps_s) / kDriftTimeS), 1e-3);
  const double drift_m2 = std::clamp((total_m2 - change_m2) / kept, total_m2 / 4, total_m2);
  const double trust = residuals.size() / (residuals.size() + kAssumedSamples);
  const double scale =
      std::pow(std::pow(assumed.total_m(), 2) / std::max(total_m2, 1.0), 1 - trust);
  return bounded(scale * drift_m2, scale * (total_m2 - drift_m2));
}

}  // namespace trodden::matching
