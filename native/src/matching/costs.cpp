#include "trodden/matching/costs.hpp"

namespace trodden::matching {
namespace {

// Only a route this direct may call for more than a brisk speed. It may even outrun the profile if
// it is short, since clocks stutter.
constexpr double kDirectShare = 1.3;
constexpr double kLongestHastyStepM = 400;
// Bends, turns and lesser roads add at least about this share of a minor road's weight to a
// straight line. To count on it keeps the search from fanning out.
constexpr double kCrookedShare = 0.3;

double cost_per_m(double chord_m) {
  return 1 / (kDetourM + std::min(kDetourShare * chord_m, kMostStrayM));
}

}  // namespace

Step step_over(std::span<const Anchor> anchors, Noise noise, Pace pace) {
  const Anchor &first = anchors.front(), &last = anchors.back();
  const double time_s = last.time_s - first.time_s;
  Step step{};
  step.chord = last.xy - first.xy;
  double chord_m = last.chord_m;
  if (anchors.size() == 2) {
    step.advance_m = last.advance_m;
    step.advance_m2 = last.advance_m2;
  } else {
    // The steps to and from an outlier say nothing.
    step.advance_m = chord_m = norm(last.frame.xy(first.frame.origin));
    step.advance_m2 = std::pow(chord_m / 3, 2) + std::pow(noise.total_m(), 2);
  }
  const double hasty_m = std::max(pace.top_mps * time_s, kLongestHastyStepM);
  step.longest_m = std::max(pace.brisk_mps * time_s, std::min(kDirectShare * chord_m, hasty_m)) +
                   last.radius_m / 2;

  const double kept = step.drift_kept = std::exp(-time_s / kDriftTimeS);
  const double drift_m2 = noise.drift_m * noise.drift_m;
  step.drift_m2 = drift_m2 * (1 - kept * kept) +
                  kMapErrorM2PerM * std::min(step.advance_m, 100.0) * kept * kept;
  step.cost_per_m = cost_per_m(chord_m);
  step.cost_per_straight_m = step.cost_per_m * (1 + kCrookedShare * pace.minor_road_weight);
  step.off_road_cost = kOffRoadWeight * pace.minor_road_weight * step.advance_m * step.cost_per_m +
                       kOffRoadFixCost + kOffRoadDriftCost * (1 - kept) / (1 + kept);
  return step;
}

double outliers_cost(std::span<const Anchor> anchors, const Step& step, Pace pace) {
  double saved = -step.advance_m * step.cost_per_m;
  for (const Anchor& next : anchors.subspan(1)) saved += next.advance_m * cost_per_m(next.chord_m);
  return kOutlierCost * (anchors.size() - 2) + std::max(0.0, saved) * pace.minor_road_weight;
}

}  // namespace trodden::matching
