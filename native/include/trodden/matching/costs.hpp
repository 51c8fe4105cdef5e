// The costs of the hidden Markov model, in nats (negative log-likelihood).
#pragma once

#include <algorithm>
#include <cmath>

#include "trodden/matching/anchors.hpp"
#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// The emission cost of a squared Mahalanobis distance: Huber's loss.
inline double emission_cost(const Parameters& parameters, double distance2) {
  const double tail = parameters.tail_deviations;
  return distance2 <= tail * tail ? distance2 / 2 : tail * (std::sqrt(distance2) - tail / 2);
}

// What a route pays on meeting another whose weighted length is less by so much. It is negative if
// the other is the longer, and should pay.
inline double second_best_cost(const Parameters& parameters, double longer_m) {
  return parameters.second_best_cost * longer_m / (std::abs(longer_m) + parameters.second_best_m);
}

// The penalty for breaking a rule is paid once, however many edges that lasts.
inline double restriction_penalty(const ArcCost& from, const ArcCost& to) {
  return positive(to.penalty - from.penalty);
}

// What the model expects between two anchors, which need not be neighbours.
struct Transition {
  Point chord;                   // from the one to the other
  double advance_m, advance_m2;  // the distance travelled, and its variance
  double longest_m;              // that the time allows
  double drift_kept, drift_m2;   // the share of the drift that lasts, and the variance that is new
  double cost_per_m;             // of weighted length
  double cost_per_straight_m;    // about the least that a route pays to come a metre nearer
  double class_share;            // for which a weight above 1 counts
  double covered_share;          // of its weight that a tunnel or a ferry has
  double bend_m, right_angle_m, turn_off_m;
  double turn_share;  // for which they count in telling which of two routes is the best
  double u_turn_cost, off_road_cost;

  // The weighted metres in each metre of an arc.
  double weight(const ArcSummary& arc, const ArcCost& cost) const {
    const double of_class = 1 + (cost.weight - 1) * class_share;
    return of_class * (cost.is_covered ? covered_share : 1) + bend_m * 1e-4 * arc.bends_per_km;
  }

  // The weighted metres of going on from one arc to another, at a junction of so many.
  double turn_m(const ArcSummary& from, Arc to, const ArcSummary& onto, size_t arc_count) const {
    const auto turn = static_cast<int8_t>(onto.start_bearing - from.end_bearing);
    const double per_right_angle_m[] = {bend_m, right_angle_m}, leaving_m[] = {0, turn_off_m};
    const bool is_fork = arc_count != 2;
    return per_right_angle_m[is_fork] * sharpness(turn / 64.0) +
           leaving_m[is_fork & (to != from.straight_on)];
  }
};

// From the first of the anchors to the last.
Transition transition_over(const Model& model, std::span<const Anchor> anchors);

// The cost of that transition's ignoring the anchors within it. It includes the distance that this
// saves, or else every bend of a sparse track would be called an outlier.
double outliers_cost(const Model& model, std::span<const Anchor> anchors,
                     const Transition& transition);

}  // namespace trodden::matching
