#include "trodden/matching/search.hpp"

#include <algorithm>
#include <functional>

namespace trodden::matching {
namespace {

// A hypothesis that reaches an arc at this much more than another will not make up for it there.
constexpr double kHopelessMargin = 5;
// A step that needs more arcs than this is a gap of many kilometres, whose route is anyone's guess.
constexpr size_t kMostLabels = 100'000;

}  // namespace

void Search::begin(const Anchor& anchor, const Step& step) {
  anchor_ = &anchor;
  step_ = step;
  labels_.clear();
  settled_.clear();
}

void Search::advance(const Hypothesis& from) {
  const auto start = [&](Arc arc, Entry entry, uint32_t link, double cost, double at_m) {
    const double cost_before = at_m * graph_.toll(arc).weight * step_.cost_per_m;
    return Label{arc, entry, from.link, link, cost - cost_before, -at_m, kNone, INFINITY, true};
  };
  if (from.cost >= layer_.limit()) return;
  explore(start(from.arc, Entry::kJunction, from.link, from.cost, from.place.at_m),
          from.belief.after(step_), from.trace);

  const Arc back = reversed(from.arc);
  const double cost = from.cost + kUTurnCost + breach_cost(graph_, from.arc, back);
  if (cost >= layer_.limit()) return;
  const double at_m = graph_.shape(back).length_m() - from.place.at_m;
  // The turn came at some time during the step, so the distance back is in doubt.
  Belief turned = from.belief.turned_round().after(step_);
  turned.along_m2 += step_.advance_m * step_.advance_m / 4;
  explore(start(back, Entry::kUTurn, kNone, cost, at_m), turned, from.trace);
}

void Search::join(const Hypothesis& from, Noise noise) {
  if (from.cost >= layer_.limit()) return;
  const Forecast forecast(Belief::unknown(noise), *anchor_);
  for (const uint32_t edge : graph_.edges_near(anchor_->frame, anchor_->radius_m)) {
    const Shape shape = graph_.shape(2 * edge);
    Candidate place = forecast.best_on(shape, 0, INFINITY);
    for (const Arc arc : {2 * edge, 2 * edge + 1}) {
      const double cost = from.cost + misfit_cost(place.distance2) + graph_.toll(arc).breach;
      if (cost < layer_.limit()) {
        const uint32_t link = routes_.extend(from.link, arc, Entry::kJoin);
        layer_.offer({cost, link, from.trace, arc, place}, forecast);
      }
      place.at_m = shape.length_m() - place.at_m;
      place.heading = place.heading * -1;
    }
  }
}

void Search::explore(Label first, const Belief& belief, uint32_t trace) {
  const Forecast forecast(belief, *anchor_);
  const uint32_t first_label = labels_.size();
  labels_.push_back(first);
  offer_candidate(first_label, forecast, trace);
  queue_.clear();
  queue_next_arcs(first_label, forecast);
  while (!queue_.empty() && queue_[0].first < layer_.limit() && labels_.size() < kMostLabels) {
    std::ranges::pop_heap(queue_, std::greater{});
    const uint32_t label = queue_.back().second;
    queue_.pop_back();
    if (!settle(label, first_label)) continue;
    offer_candidate(label, forecast, trace);
    queue_next_arcs(label, forecast);
  }
}

// Whether a label is worth following, in the search whose labels begin at `first`.
bool Search::settle(uint32_t label, uint32_t first) {
  const Label& arrival = labels_[label];
  uint32_t& settled = settled_[arrival.arc];
  if (settled != kNone) {
    Label& earlier = labels_[settled];
    const double margin = arrival.cost - earlier.cost;
    if (settled >= first && margin < earlier.rival_margin) {
      earlier.rival = arrival.parent;
      earlier.rival_margin = margin;
    }
    if (settled >= first || margin > kHopelessMargin) return false;
  }
  settled = label;
  return true;
}

void Search::offer_candidate(uint32_t label, const Forecast& forecast, uint32_t trace) {
  const Label& on = labels_[label];
  const double expected_m = step_.advance_m - on.travelled_m;
  const double reach_m = std::min(forecast.reach_m(), step_.longest_m);
  const Candidate place = forecast.best_on(graph_.shape(on.arc), expected_m, reach_m);
  // The very start of an arc is the end of the one before, which has had its turn.
  if ((place.at_m == 0 && !on.is_first) || on.travelled_m + place.at_m > step_.longest_m) return;
  const double cost = on.cost + place.at_m * graph_.toll(on.arc).weight * step_.cost_per_m +
                      misfit_cost(place.distance2);
  if (cost < layer_.limit()) {
    layer_.offer({cost, link_of(label, true), trace, on.arc, place}, forecast);
  }
}

void Search::queue_next_arcs(uint32_t label, const Forecast& forecast) {
  const Label from = labels_[label];
  const Shape shape = graph_.shape(from.arc);
  const double travelled_m = from.travelled_m + shape.length_m();
  if (travelled_m > step_.advance_m + forecast.reach_m()) return;
  const double cost =
      from.cost + shape.length_m() * graph_.toll(from.arc).weight * step_.cost_per_m;
  // The least that is still to pay on the way to a candidate.
  const double away_m = norm(anchor_->frame.xy(shape.place(shape.size() - 1)));
  const double to_go_m = std::max(0.0, away_m - anchor_->radius_m);
  if (travelled_m + to_go_m > step_.longest_m) return;
  const double overshoot_m = std::max(0.0, travelled_m + to_go_m - step_.advance_m);
  const double to_pay = to_go_m * step_.cost_per_m + misfit_cost(forecast.lag2(overshoot_m));
  if (cost + to_pay >= layer_.limit()) return;

  const std::span<const Arc> choices = graph_.after(from.arc);
  for (const Arc arc : choices) {
    const double entered = cost + turn_cost(graph_, from.arc, arc, choices.size());
    if (entered + to_pay >= layer_.limit()) continue;
    queue_.emplace_back(entered + to_pay, labels_.size());
    std::ranges::push_heap(queue_, std::greater{});
    labels_.push_back({arc, Entry::kJunction, label, kNone, entered, travelled_m});
  }
}

uint32_t Search::link_of(uint32_t label, bool with_rivals) {
  const size_t mark = unlinked_.size();
  for (uint32_t i = label; labels_[i].link == kNone; i = labels_[i].parent) {
    unlinked_.push_back(i);
    if (labels_[i].is_first) break;
  }
  for (; unlinked_.size() > mark; unlinked_.pop_back()) {
    Label& next = labels_[unlinked_.back()];
    const uint32_t before = next.is_first ? next.parent : labels_[next.parent].link;
    next.link = routes_.extend(before, next.arc, next.entry);
    if (with_rivals && next.rival != kNone) {
      const uint32_t rival = routes_.extend(link_of(next.rival, false), next.arc, next.entry);
      routes_.note_rival(next.link, rival, next.rival_margin);
    }
  }
  return labels_[label].link;
}

}  // namespace trodden::matching
