#include "trodden/matching/costs.hpp"

namespace trodden::matching {

Step step_over(std::span<const Anchor> anchors, Noise noise, Pace pace) {
  const Anchor &first = anchors.front(), &last = anchors.back();
  const double time_s = last.time_s - first.time_s;
  Step step{};
  double chord_m = last.chord_m;
  if (anchors.size() == 2) {
    step.advance_m = last.advance_m;
    step.advance_m2 = last.advance_m2;
  } else {
    // The steps to and from an outlier say nothing.
    step.advance_m = chord_m = norm(last.frame.xy(first.frame.origin));
    step.advance_m2 = std::pow(chord_m / 3, 2) + std::pow(noise.total_m(), 2);
  }
  // A track may outrun its profile, or its clock may be wrong. It may then take no detour.
  step.longest_m = std::max(pace.top_mps * time_s, 1.2 * chord_m) + last.radius_m;

  const double kept = step.drift_kept = std::exp(-time_s / kDriftTimeS);
  const double drift_m2 = noise.drift_m * noise.drift_m;
  step.drift_m2 = drift_m2 * (1 - kept * kept) +
                  kMapErrorM2PerM * std::min(step.advance_m, 100.0) * kept * kept;
  step.cost_per_m = 1 / (kDetourM + kDetourShare * chord_m);
  step.off_road_cost = kOffRoadWeight * step.advance_m * step.cost_per_m + kOffRoadFixCost +
                       kOffRoadDriftCost * (1 - kept) / (1 + kept);
  return step;
}

}  // namespace trodden::matching
