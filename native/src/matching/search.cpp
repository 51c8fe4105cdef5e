#include "trodden/matching/search.hpp"

#include <algorithm>
#include <functional>

namespace trodden::matching {
namespace {

// A hypothesis that reaches an arc at this much more than another will not make up for it there.
constexpr double kHopelessMargin = 1;
// Positions this close on one arc differ only by the noise.
constexpr double kSamePlaceM = 30;
// A position may be corrected backwards by this many of its standard deviations. More is a U-turn.
constexpr double kBackwardDeviations = 3;
// Nobody has turned round whose next anchor lies this straight ahead.
constexpr double kStraightOnCosine = 0.7;
// A step that needs more arcs than this is a gap of many kilometres, whose route is anyone's guess.
constexpr size_t kMostLabels = 200'000;
// Some seconds of work. A fix needs about ten arcs at one a second, and hundreds at two a minute.
constexpr size_t kMostWork = 40'000'000;
// This much work is a fair sample, if what it foretells may be twice too high.
constexpr size_t kSampleWork = kMostWork / 16;
constexpr double kForecastError = 2;

}  // namespace

void Search::advance(std::span<const Hypothesis> hypotheses, double cost, const Step& step,
                     const Anchor& anchor) {
  anchor_ = &anchor;
  step_ = step;
  labels_.clear();
  best_labels_.clear();
  contests_.clear();
  for (const Hypothesis& from : hypotheses) go_on_or_turn_round(from, from.cost + cost);
  for (const auto& [winner, loser, margin] : contests_) {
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

void Search::go_on_or_turn_round(const Hypothesis& from, double cost) {
  const auto start = [&](Arc arc, Entry entry, uint32_t link, double at_m) {
    const double before_m = at_m * graph_.toll(arc).weight;
    const double felt_m = from.felt_m + from.place.at_m * graph_.toll(from.arc).weight - before_m;
    return Label{arc,   entry,  from.link, link, cost - before_m * step_.cost_per_m,
                 -at_m, felt_m, true};
  };
  if (cost >= layer_.limit()) return;
  slack_m_ = kBackwardDeviations * std::sqrt(from.belief.along_m2);
  explore(start(from.arc, Entry::kJunction, from.link, from.place.at_m), from.belief.after(step_),
          from.trace);

  if (dot(from.place.heading, step_.chord) > kStraightOnCosine * norm(step_.chord)) return;
  const Arc back = reversed(from.arc);
  cost += kUTurnCost + breach_cost(graph_, from.arc, back);
  if (cost >= layer_.limit()) return;
  const double at_m = graph_.shape(back).length_m() - from.place.at_m;
  // The turn came at some time during the step, so the distance back is in doubt.
  Belief turned = from.belief.turned_round().after(step_);
  turned.along_m2 += step_.advance_m * step_.advance_m / 4;
  explore(start(back, Entry::kUTurn, kNone, at_m), turned, from.trace);
}

void Search::join(const Hypothesis& from, Noise noise, const Anchor& anchor) {
  if (from.cost >= layer_.limit()) return;
  const Forecast forecast(Belief::unknown(noise), anchor);
  for (const uint32_t edge : graph_.edges_near(anchor.frame, anchor.radius_m)) {
    const Shape shape = graph_.shape(2 * edge);
    spend(1 + shape.size() / 8);
    Candidate place = forecast.best_on(shape, 0, 0);
    for (const Arc arc : {2 * edge, 2 * edge + 1}) {
      const double cost = from.cost + misfit_cost(place.distance2) + graph_.toll(arc).breach;
      if (cost < layer_.limit()) {
        const uint32_t link = routes_.extend(from.link, arc, Entry::kJoin);
        const double felt_m = -place.at_m * graph_.toll(arc).weight;
        layer_.offer({cost, link, from.trace, from.felt_m + felt_m, arc, place}, forecast);
      }
      place.at_m = shape.length_m() - place.at_m;
      place.heading = place.heading * -1;
    }
  }
}

void Search::explore(const Label& first, const Belief& belief, uint32_t trace) {
  first_label_ = labels_.size();
  if (!admit(first)) return;
  const Forecast forecast(belief, *anchor_);
  queue_.assign(1, {first.cost, first_label_});
  while (!queue_.empty() && labels_.size() < kMostLabels) {
    std::ranges::pop_heap(queue_, std::greater{});
    const auto [least_cost, label] = queue_.back();
    queue_.pop_back();
    if (least_cost >= layer_.limit()) break;
    if (labels_[label].is_beaten) continue;
    offer_candidate(label, forecast, trace);
    queue_next_arcs(label, forecast);
  }
}

// Adds a label, and tells whether it is worth following, given the best so far on its arc.
bool Search::admit(const Label& arrival) {
  const uint32_t label = labels_.size();
  uint32_t& best = best_labels_[arrival.arc];
  if (best == kNone) {
    best = label;
    labels_.push_back(arrival);
    return true;
  }
  Label& earlier = labels_[best];
  const double margin = arrival.cost - earlier.cost + detour_cost(arrival.felt_m - earlier.felt_m);
  // Another hypothesis's route may yet win by what it believes of the position and the drift, and
  // one that is under way along the arc does not stand in the way of a return to its start.
  const bool same_source = best >= first_label_;
  const bool comparable = !(earlier.is_first || arrival.is_first) ||
                          std::abs(arrival.travelled_m - earlier.travelled_m) < kSamePlaceM;
  const bool lost = comparable && margin >= (same_source ? 0 : kHopelessMargin);
  if (lost && margin >= kNotableMargin) return false;
  if (lost) {
    contests_.push_back({best, label, margin});
  } else {
    if (same_source && comparable) {
      earlier.is_beaten = true;
      contests_.push_back({label, best, -margin});
    }
    best = label;
  }
  labels_.push_back(arrival);
  return !lost;
}

void Search::offer_candidate(uint32_t label, const Forecast& forecast, uint32_t trace) {
  const Label& on = labels_[label];
  const double expected_m = step_.advance_m - on.travelled_m;

  const Candidate place =
      forecast.best_on(graph_.shape(on.arc), expected_m, -on.travelled_m - slack_m_);
  // The very start of an arc is the end of the one before, which has had its turn.
  if ((place.at_m == 0 && !on.is_first) || on.travelled_m + place.at_m > step_.longest_m) return;
  const double cost = on.cost + place.at_m * graph_.toll(on.arc).weight * step_.cost_per_m +
                      misfit_cost(place.distance2);
  if (cost < layer_.limit()) {
    layer_.offer({cost, link_of(label), trace, on.felt_m, on.arc, place}, forecast);
  }
}

void Search::queue_next_arcs(uint32_t label, const Forecast& forecast) {
  const Label from = labels_[label];
  const Shape shape = graph_.shape(from.arc);
  const double travelled_m = from.travelled_m + shape.length_m();
  if (travelled_m > step_.advance_m + forecast.reach_m()) return;
  const double felt_m = shape.length_m() * graph_.toll(from.arc).weight;
  const double cost = from.cost + felt_m * step_.cost_per_m;
  // The least that is still to pay on the way to a candidate.
  const Point junction = anchor_->frame.xy(shape.place(shape.size() - 1));
  const double to_go_m = std::max(0.0, norm(junction) - anchor_->radius_m);
  if (travelled_m + to_go_m > step_.longest_m) return;
  const double to_pay = to_go_m * step_.cost_per_m + misfit_cost(forecast.least_distance2(
                                                         junction, step_.advance_m - travelled_m));
  if (cost + to_pay >= layer_.limit()) return;

  const std::span<const Arc> choices = graph_.after(from.arc);
  for (const Arc arc : choices) {
    const double entered =
        cost + turn_cost(graph_, from.arc, arc, choices.size(), step_.cost_per_m);
    if (entered + to_pay >= layer_.limit()) continue;
    if (!admit({arc, Entry::kJunction, label, kNone, entered, travelled_m, from.felt_m + felt_m}))
      continue;
    queue_.emplace_back(entered + to_pay, labels_.size() - 1);
    std::ranges::push_heap(queue_, std::greater{});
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
