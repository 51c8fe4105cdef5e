// What the hidden Markov model believes: every cost, in nats (negative log-likelihood).
#pragma once

#include <algorithm>
#include <cmath>

#include "trodden/matching/anchors.hpp"
#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// Passing over an anchor as an outlier.
inline constexpr double kOutlierCost = 10;
// Turning round in a street or at a junction, and where the road gives no choice.
inline constexpr double kUTurnCost = 8;
inline constexpr double kDeadEndCost = 5;
// A turn that a restriction forbids.
inline constexpr double kBannedTurnCost = 5;
// People keep straight on at most junctions: a right angle feels like this much more road.
inline constexpr double kRightAngleM = 60;
// A route is e times less likely for each so many metres by which it is longer than another. Over a
// long step, people stray further from the best route: by this share of the step, up to a limit.
inline constexpr double kDetourM = 120;
inline constexpr double kDetourShare = 0.25;
inline constexpr double kMostStrayM = 300;
// Most travellers take the very best route, so to take another is an event in itself. It costs this
// much once the other is clearly longer, by kClearDetourM.
inline constexpr double kDetourCost = 1.3;
inline constexpr double kClearDetourM = 10;
// Off the road, a metre feels this much longer than on a minor road. An anchor there costs what one
// on the road does on average, plus what a steady drift of 2.5 standard deviations would.
inline constexpr double kOffRoadWeight = 1.3;
inline constexpr double kOffRoadFixCost = 1.1;
inline constexpr double kOffRoadDriftCost = 3;
// What the last turns towards an anchor cost, from well over kApproachM beyond its candidates.
inline constexpr double kApproachCost = 2;
inline constexpr double kApproachM = 50;
// Beyond this many standard deviations, costs grow linearly: real errors have heavy tails.
inline constexpr double kTailDeviations = 2;
// Lanes and the map's own errors move a track by this variance for each metre travelled.
inline constexpr double kMapErrorM2PerM = 0.1;

// The emission cost of a squared Mahalanobis distance.
inline double misfit_cost(double distance2) {
  if (distance2 <= kTailDeviations * kTailDeviations) return distance2 / 2;
  return kTailDeviations * (std::sqrt(distance2) - kTailDeviations / 2);
}

// What a route pays on meeting another that feels shorter by so much. It is negative if the other
// is the longer, and should pay.
inline double detour_cost(double longer_m) {
  return kDetourCost * longer_m / (std::abs(longer_m) + kClearDetourM);
}

// The cost of breaking a rule is paid once, however many edges the breach lasts.
inline double breach_cost(const Graph& graph, Arc from, Arc to) {
  return std::max(0.0f, graph.toll(to).breach - graph.toll(from).breach);
}

// The costs of going on from the end of an arc.
class Turns {
 public:
  Turns(const Graph& graph, Arc from, double cost_per_m)
      : graph_(graph),
        from_(from),
        choices_(graph.after(from)),
        bans_(graph.bans_after(from)),
        right_angle_cost_(choices_.size() > 2 ? kRightAngleM * cost_per_m : 0) {}

  std::span<const Arc> choices() const { return choices_; }

  double cost(Arc to) const {
    const auto turn =
        static_cast<int8_t>(graph_.arc_bearings[to] - graph_.arc_bearings[reversed(from_)] - 128);
    const double right_angles = std::abs(turn / 64.0);
    const double bend = right_angle_cost_ * right_angles * std::min(right_angles, 1.0);
    const double u_turn = choices_.size() == 1 ? kDeadEndCost : kUTurnCost;
    double cost = breach_cost(graph_, from_, to) + std::max(bend, u_turn * (to == reversed(from_)));
    for (const uint64_t ban : bans_) cost += kBannedTurnCost * (static_cast<Arc>(ban) == to);
    return cost;
  }

 private:
  const Graph& graph_;
  Arc from_;
  std::span<const Arc> choices_;
  std::span<const uint64_t> bans_;
  double right_angle_cost_;
};

// What the model expects between two anchors, which need not be neighbours.
struct Step {
  Point chord;                   // from the one to the other
  double advance_m, advance_m2;  // the distance travelled, and its variance
  double longest_m;              // that the time allows
  double drift_kept, drift_m2;   // the share of the drift that lasts, and the variance that is new
  double cost_per_m;             // of how long a route feels
  double cost_per_straight_m;    // about the least that a route pays to come a metre nearer
  double off_road_cost;
};

// About the least that a route still pays for its length and turns, from so far from an anchor.
// Beyond the candidates, that includes finding the way to them, which is seldom straight ahead.
inline double cost_to_come(const Step& step, double away_m, double radius_m) {
  const double beyond_m = std::max(0.0, away_m - radius_m);
  return away_m * step.cost_per_straight_m + kApproachCost * beyond_m / (beyond_m + kApproachM);
}

// The step from the first of the anchors to the last.
Step step_over(std::span<const Anchor> anchors, Noise noise, Pace pace);

// The cost of taking that step and ignoring the anchors within it. It includes the distance that
// this saves, or else every bend of a sparse track would be called an outlier.
double outliers_cost(std::span<const Anchor> anchors, const Step& step, Pace pace);

}  // namespace trodden::matching
