#include "trodden/matching/costs.hpp"

namespace trodden::matching {
namespace {

double cost_per_m(const Parameters& parameters, double chord_m, double hidden_m) {
  const double step_m = chord_m + parameters.hidden_share * hidden_m;
  return 1 / (parameters.detour_m +
              std::min(parameters.detour_share * step_m, parameters.most_detour_m));
}

}  // namespace

Transition transition_over(const Model& model, std::span<const Anchor> anchors) {
  const auto& [graph, parameters, pace, noise] = model;
  const Anchor &first = anchors.front(), &last = anchors.back();
  const double time_s = last.time_s - first.leave_s;
  Transition step{};
  step.chord = last.xy - first.xy;
  double chord_m = last.chord_m;
  if (anchors.size() == 2) {
    step.advance_m = last.advance_m;
    step.advance_m2 = last.advance_m2;
  } else {
    // The steps to and from an outlier say nothing.
    step.advance_m = chord_m = norm(last.frame.xy(first.frame.origin));
    step.advance_m2 = std::pow(parameters.advance_share * chord_m, 2) + noise.lasting_m2();
  }
  const double hasty_m = std::max(pace.top_mps * time_s, parameters.longest_hasty_step_m);
  step.longest_m =
      std::max(pace.brisk_mps * time_s, std::min(parameters.direct_share * chord_m, hasty_m)) +
      last.radius_m / 2;

  // The receiver's drift fades with time, and the map's error with distance. The filter has one
  // state for their sum. A stop's anchor is the mean of its fixes, and so belongs to its middle.
  const double drifted_s = (last.time_s + last.leave_s - first.time_s - first.leave_s) / 2;
  const double kept = step.drift_kept =
      (noise.drift_m2 * std::exp(-drifted_s / noise.drift_s) +
       noise.map_m2 * std::exp(-chord_m / parameters.map_error_range_m)) /
      noise.lasting_m2();
  const double haste = std::min(1.0, chord_m / (parameters.fast_mps * std::max(time_s, 1e-3)));
  const double fast_m = noise.fast_map_m * haste;
  step.drift_m2 = (noise.lasting_m2() + fast_m * fast_m) * (1 - kept * kept);

  step.cost_per_m = cost_per_m(parameters, chord_m, anchors.size() == 2 ? last.hidden_m : 0);
  step.class_share = std::lerp(parameters.seen_class_share, 1.0, last.hiding);
  step.covered_share = last.is_after_gap ? parameters.covered_share : 1;
  step.cost_per_straight_m =
      step.cost_per_m * step.covered_share *
      (1 + parameters.crooked_share * step.class_share * pace.minor_road_weight);
  step.turn_share = parameters.turn_share * chord_m / (chord_m + parameters.turn_share_m);
  step.bend_m = pace.turn_weight * parameters.bend_m;
  step.right_angle_m = pace.turn_weight * parameters.right_angle_m;
  step.turn_off_m = pace.turn_weight * parameters.turn_off_m;

  const double hiding = first.is_stay ? 1 : last.hiding;
  step.u_turn_cost = parameters.u_turn_cost * (1 - hiding) + parameters.hidden_u_turn_cost * hiding;
  step.off_road_cost =
      parameters.off_road_weight * pace.minor_road_weight * step.advance_m * step.cost_per_m +
      parameters.off_road_fix_cost + parameters.off_road_drift_cost * (1 - kept) / (1 + kept);
  return step;
}

double outliers_cost(const Model& model, std::span<const Anchor> anchors,
                     const Transition& transition) {
  double saved = -transition.advance_m * transition.cost_per_m;
  for (const Anchor& next : anchors.subspan(1)) {
    saved += next.advance_m * cost_per_m(model.parameters, next.chord_m, next.hidden_m);
  }
  return model.parameters.outlier_cost * (anchors.size() - 2) +
         std::max(0.0, saved) * model.pace.minor_road_weight;
}

}  // namespace trodden::matching
