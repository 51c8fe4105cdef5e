#include "trodden/matching/search.hpp"

#include <algorithm>
#include <utility>

namespace trodden::matching {
namespace {

// After this many arcs without a candidate, it pays to look whether there is any to find.
constexpr size_t kLabelsBeforeLookUp = 48;
// A step that needs more arcs than this is a gap of many kilometres, whose route is anyone's guess.
constexpr size_t kMostLabels = 200'000;
// Noise lets a route begin a little behind its hypothesis, and so cost less, but never by this.
constexpr double kLeastCostMargin = 64;
// Some seconds of work. A fix needs a few arcs at one a second, and some tens at two a minute.
constexpr size_t kMostWork = 40'000'000;
// This much work is a fair sample, if what it foretells may be twice too high.
constexpr size_t kSampleWork = kMostWork / 16;
constexpr double kForecastError = 2;

}  // namespace

Search::Search(const Model& model, RouteTree& routes, Layer& layer)
    : model_(model),
      graph_(model.graph),
      parameters_(model.parameters),
      routes_(routes),
      layer_(layer) {
  sources_.reserve(32);
  labels_.reserve(256);
  meetings_.reserve(64);
  unlinked_.reserve(32);
}

void Search::advance(std::span<const Hypothesis> hypotheses, double cost, const Transition& step,
                     const Anchor& anchor, double detour_beam, double patience) {
  if (hypotheses.empty()) return;
  anchor_ = &anchor;
  step_ = step;
  merge_margin_ = parameters_.merge_margin * step.drift_kept * step.drift_kept;
  sources_.clear();
  labels_.clear();
  latest_labels_.clear();
  queue_.clear(hypotheses[0].cost - kLeastCostMargin);
  meetings_.clear();
  for (const Hypothesis& from : hypotheses) {
    const double lag = from.cost - hypotheses[0].cost;
    go_on_or_turn_round(from, from.cost + cost, detour_beam + lag);
  }
  size_t look_up_at = kLabelsBeforeLookUp, give_up_at = kMostLabels;
  double best_cost = INFINITY;
  while (!queue_.empty()) {
    const uint32_t index = queue_.pop();
    const Label& next = labels_[index];
    if (next.expected_cost >= layer_.limit()) break;
    if (layer_.is_on_road() && layer_.best_cost() < best_cost) {
      best_cost = layer_.best_cost();
      give_up_at = std::min<double>(
          kMostLabels, labels_.size() + patience * (parameters_.patience + labels_.size()));
    }
    if (labels_.size() >= (next.expected_cost < best_cost ? kMostLabels : give_up_at)) break;
    if (labels_.size() >= look_up_at && !layer_.is_on_road()) {
      if (graph_.surroundings(anchor.frame, anchor.radius_m, INFINITY).nearest_m == anchor.radius_m)
        break;
      look_up_at = SIZE_MAX;
    }
    const double most =
        std::min(layer_.limit(), layer_.best_cost() + sources_[next.source].leeway + next.emission);
    if (!next.is_beaten && next.expected_cost < most) {
      enter_next_arcs(index, most - next.expected_cost);
    }
  }
  for (const auto& [winner, loser, margin] : meetings_) {
    const uint32_t link = labels_[winner].link;
    if (link != kNone) routes_.note_rival(link, link_of(loser), margin);
  }
  spend(labels_.size());
}

void Search::spend(size_t work) {
  if ((work_ += work) > kMostWork) throw TooMuchWork();
}

void Search::check_progress(double share) const {
  if (work_ > kSampleWork && work_ > kForecastError * kMostWork * share) throw TooMuchWork();
}

Point Search::start_of(Arc arc, uint32_t source) const {
  return anchor_->frame.xy(graph_.arcs[reversed(arc)].end) + sources_[source].prediction.drift();
}

void Search::go_on_or_turn_round(const Hypothesis& from, double cost, double leeway) {
  if (cost >= layer_.limit()) return;
  const double so_far_m = from.weighted_m + from.place.at_m * step_.weight(graph_.arcs[from.arc],
                                                                           graph_.cost(from.arc));
  const auto start = [&](Arc arc, double at_m, const KalmanState& state) {
    const double before_m = at_m * step_.weight(graph_.arcs[arc], graph_.cost(arc));
    const bool goes_on = arc == from.arc;
    const uint32_t source = sources_.size();
    sources_.push_back({Prediction(state, *anchor_), from.trace, leeway});
    const double back_m = parameters_.backward_deviations * std::sqrt(from.state.along_m2);
    reach({.cost = cost - before_m * step_.cost_per_m,
           .weighted_m = so_far_m - before_m,
           .travelled_m = static_cast<float>(-at_m),
           .arc = arc,
           .source = source,
           .parent = from.link,
           .link = goes_on ? from.link : kNone,
           .entry = goes_on ? Entry::kJunction : Entry::kUTurn,
           .is_first = true,
           .least_m = static_cast<float>(at_m - back_m)},
          start_of(arc, source));
  };
  start(from.arc, from.place.at_m, from.state.after(step_));

  if (dot(from.place.heading, step_.chord) > parameters_.straight_on_cosine * norm(step_.chord))
    return;
  const Arc back = reversed(from.arc);
  cost += step_.u_turn_cost + restriction_penalty(graph_.cost(from.arc), graph_.cost(back));
  if (cost >= layer_.limit()) return;
  // The turn came at some time during the step, so the distance back is in doubt.
  KalmanState turned = from.state.turned_round().after(step_);
  turned.along_m2 += step_.advance_m * step_.advance_m / 4;
  start(back, graph_.arcs[back].length_m - from.place.at_m, turned);
}

double Search::fix_cost(Arc arc, const Candidate& place) const {
  return emission_cost(parameters_, place.distance2) +
         parameters_.covered_fix_cost * graph_.cost(arc).is_covered;
}

void Search::join(const Hypothesis& from, const Anchor& anchor) {
  if (from.cost >= layer_.limit()) return;
  const Prediction prediction(KalmanState::unknown(model_.noise), anchor);
  for (const uint32_t edge : graph_.edges_near(anchor.frame, anchor.radius_m)) {
    const Shape shape = graph_.shape(2 * edge);
    spend(1 + shape.size() / 8);
    Candidate place = prediction.best_on(shape, 0, 0);
    for (const Arc arc : {2 * edge, 2 * edge + 1}) {
      const double cost = from.cost + fix_cost(arc, place) + graph_.cost(arc).penalty;
      if (cost < layer_.limit()) {
        const uint32_t link = routes_.extend(from.link, arc, Entry::kJoin);
        const double weighted_m = from.weighted_m - place.at_m * graph_.cost(arc).weight;
        layer_.offer({cost, link, from.trace, weighted_m, arc, place}, prediction);
      }
      place.at_m = shape.length_m() - place.at_m;
      place.abeam_m = shape.length_m() - place.abeam_m;
      place.heading = place.heading * -1;
    }
  }
}

// Keeps a label whose arc may hold a candidate or lead to one. Offers the first, queues the second.
void Search::reach(const Label& label, Point start) {
  const ArcSummary& arc = graph_.arcs[label.arc];
  const Source& source = sources_[label.source];
  const Prediction& prediction = source.prediction;
  const double weight = step_.weight(arc, graph_.costs[arc.kind]);
  const Point end = anchor_->frame.xy(arc.end) + prediction.drift();
  const double end_m = norm(end), radius_m = anchor_->radius_m;

  const double travelled_m = label.travelled_m + arc.length_m;
  const double beyond_m = positive(end_m - radius_m);
  const double route_cost =
      label.cost + arc.length_m * weight * step_.cost_per_m + end_m * step_.cost_per_straight_m +
      parameters_.approach_cost * beyond_m / (beyond_m + parameters_.approach_m);
  const double emission = emission_cost(
      parameters_, prediction.least_distance2_beyond(end_m, step_.advance_m - travelled_m));
  bool is_near = end_m - arc.length_m < radius_m;
  // To turn round in a dead end far from the anchor gains nothing over turning round before it.
  const bool leads_on =
      (route_cost + emission < layer_.limit()) & (route_cost < layer_.best_cost() + source.leeway) &
      (travelled_m <= step_.advance_m + prediction.reach_m()) &
      (travelled_m + beyond_m <= step_.longest_m) & (is_near | (arc.next_count > 1));
  if (is_near) {
    const double away_m = positive(graph_.least_distance_m(label.arc, start, end));
    const double come_m = positive(label.least_m) * weight;
    is_near = (away_m < radius_m) &
              (label.cost + come_m * step_.cost_per_m +
                   emission_cost(parameters_, prediction.least_distance2_at(away_m)) <
               layer_.limit());
  }
  if (!(is_near | leads_on)) return;

  const uint32_t index = labels_.size();
  Label& kept = labels_.emplace_back(label);
  kept.weight = weight;
  kept.end_x = end.x;
  kept.end_y = end.y;
  kept.emission = emission;
  kept.expected_cost = route_cost + emission;
  if (!admit(index)) return;
  if (is_near) offer_candidate(index);
  if (leads_on) {
    __builtin_prefetch(&graph_.junction_arcs[arc.first_next]);
    if (arc.straight_on != kNone) __builtin_prefetch(&graph_.arcs[arc.straight_on]);
    queue_.push(route_cost + emission, index);
  }
  if (arc.has_breaks && label.entry != Entry::kMapBreak) cross_breaks(index);
}

// Takes each turn that costs less than the budget.
void Search::enter_next_arcs(uint32_t label, double budget) {
  const Label from = labels_[label];
  const ArcSummary& arc = graph_.arcs[from.arc];
  const std::span<const Arc> choices = graph_.after(from.arc);
  const double weighted_m = double{arc.length_m} * from.weight;

  const auto earlier = [&](size_t n) { return routes_.arc_before(link_of(label), n); };
  for (const Arc to : choices) {
    const ArcSummary& onto = graph_.arcs[to];
    const bool turns_round = to == reversed(from.arc);
    if (turns_round && step_.u_turn_cost >= budget + parameters_.approach_cost) continue;
    const double turn_m = turns_round ? 0 : step_.turn_m(arc, to, onto, choices.size());
    double cost = turns_round ? step_.u_turn_cost : turn_m * step_.cost_per_m;
    cost += restriction_penalty(graph_.costs[arc.kind], graph_.costs[onto.kind]);
    if (arc.has_bans && graph_.is_banned(from.arc, to, earlier)) {
      cost += parameters_.banned_turn_cost;
    }
    // What A* has set aside for the last turns may be for this very one.
    if (cost >= budget + parameters_.approach_cost) continue;
    reach({from.cost + weighted_m * step_.cost_per_m + cost,
           from.weighted_m + weighted_m + step_.turn_share * turn_m,
           from.travelled_m + arc.length_m, to, from.source, label},
          {from.end_x, from.end_y});
  }
}

void Search::cross_breaks(uint32_t label) {
  const Label from = labels_[label];
  const double most = layer_.best_cost() + sources_[from.source].leeway;
  if (from.cost + parameters_.map_break_cost >= most) return;
  for (const MapBreak& over : graph_.breaks_from(from.arc)) {
    if (over.from_m < from.least_m) continue;
    const ArcCost& onto = graph_.cost(over.to);
    const double weighted_m = over.from_m * from.weight +
                              over.gap_m * model_.pace.minor_road_weight -
                              over.to_m * step_.weight(graph_.arcs[over.to], onto);
    const double penalty =
        parameters_.map_break_cost + restriction_penalty(graph_.cost(from.arc), onto);
    reach({.cost = from.cost + weighted_m * step_.cost_per_m + penalty,
           .weighted_m = from.weighted_m + weighted_m,
           .travelled_m = from.travelled_m + over.from_m + over.gap_m - over.to_m,
           .arc = over.to,
           .source = from.source,
           .parent = label,
           .entry = Entry::kMapBreak,
           .least_m = over.to_m},
          start_of(over.to, from.source));
  }
}

// Tells whether a new label is worth following, given the others on its arc.
bool Search::admit(uint32_t label) {
  Label& arrival = labels_[label];
  uint32_t& latest = latest_labels_[arrival.arc];
  for (uint32_t other = latest; other != kNone; other = labels_[other].earlier) {
    Label& rival = labels_[other];
    // A route that is under way along the arc does not stand in the way of one from its start.
    const bool comparable =
        std::max(rival.least_m, arrival.least_m) <= 0 ||
        std::abs(arrival.travelled_m - rival.travelled_m) < parameters_.same_place_m;
    if (rival.is_beaten || !comparable) continue;
    const double margin = arrival.cost - rival.cost +
                          second_best_cost(parameters_, arrival.weighted_m - rival.weighted_m);
    const double hopeless = rival.source == arrival.source ? 0 : merge_margin_;
    if (margin >= hopeless) {
      if (margin < kNotableMargin) meetings_.push_back({other, label, margin});
      return false;
    }
    if (-margin > hopeless) {
      rival.is_beaten = true;
      if (-margin < kNotableMargin) meetings_.push_back({label, other, -margin});
    }
  }
  arrival.earlier = std::exchange(latest, label);
  return true;
}

void Search::offer_candidate(uint32_t label) {
  const Label& on = labels_[label];
  const Source& source = sources_[on.source];
  const Candidate place =
      source.prediction.best_on(graph_.shape(on.arc), step_.advance_m - on.travelled_m, on.least_m);
  // The very start of an arc is the end of the one before, which has had its turn.
  if ((place.at_m == 0 && !on.is_first) || on.travelled_m + place.at_m > step_.longest_m) return;
  const double cost = on.cost + place.at_m * on.weight * step_.cost_per_m + fix_cost(on.arc, place);
  if (cost < layer_.limit()) {
    layer_.offer({cost, link_of(label), source.trace, on.weighted_m, on.arc, place},
                 source.prediction);
  }
}

uint32_t Search::link_of(uint32_t label) {
  for (uint32_t i = label; labels_[i].link == kNone; i = labels_[i].parent) {
    unlinked_.push_back(i);
    if (labels_[i].is_first) break;
  }
  for (; !unlinked_.empty(); unlinked_.pop_back()) {
    Label& next = labels_[unlinked_.back()];
    const uint32_t before = next.is_first ? next.parent : labels_[next.parent].link;
    next.link = routes_.extend(before, next.arc, next.entry);
  }
  return labels_[label].link;
}

}  // namespace trodden::matching
