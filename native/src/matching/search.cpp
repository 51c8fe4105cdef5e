#include "trodden/matching/search.hpp"

#include <algorithm>
#include <utility>

namespace trodden::matching {
namespace {

// A route that reaches an arc at this much more than another source's will not make up for it by
// what it believes of the position and the drift. Beliefs fade over a step, and once less than
// this share of the drift's variance lasts, so does the margin.
constexpr double kHopelessMargin = 1;
constexpr double kFadedShare = 0.4;
// Positions this close on one arc differ only by the noise.
constexpr double kSamePlaceM = 30;
// A position may be corrected backwards by this many of its standard deviations. More is a U-turn.
constexpr double kBackwardDeviations = 3;
// Nobody has turned round whose next anchor lies this straight ahead.
constexpr double kStraightOnCosine = 0.7;
// A step that needs more arcs than this is a gap of many kilometres, whose route is anyone's guess.
constexpr size_t kMostLabels = 200'000;
// Some seconds of work. A fix needs about ten arcs at one a second, and a hundred at two a minute.
constexpr size_t kMostWork = 40'000'000;
// This much work is a fair sample, if what it foretells may be twice too high.
constexpr size_t kSampleWork = kMostWork / 16;
constexpr double kForecastError = 2;

}  // namespace

void Search::advance(std::span<const Hypothesis> hypotheses, double cost, const Step& step,
                     const Anchor& anchor) {
  anchor_ = &anchor;
  step_ = step;
  hopeless_margin_ =
      kHopelessMargin * std::min(1.0, step.drift_kept * step.drift_kept / kFadedShare);
  sources_.clear();
  labels_.clear();
  latest_labels_.clear();
  queue_.clear();
  contests_.clear();
  for (const Hypothesis& from : hypotheses) go_on_or_turn_round(from, from.cost + cost);
  while (!queue_.empty() && queue_[0].expected_cost < layer_.limit() &&
         labels_.size() < kMostLabels) {
    const Waiting next = queue_[0];
    std::pop_heap(queue_.begin(), queue_.end());
    queue_.pop_back();
    if (!labels_[next.label].is_beaten) enter_next_arcs(next.label, next.to_pay);
  }
  for (const auto& [winner, loser, margin] : contests_) {
    const uint32_t link = labels_[winner].link;
    if (link != kNone && margin < kNotableMargin) routes_.note_rival(link, link_of(loser), margin);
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
  const auto start = [&](Arc arc, double at_m, const Belief& belief) {
    const double before_m = at_m * graph_.toll(arc).weight;
    const bool goes_on = arc == from.arc;
    sources_.push_back({Forecast(belief, *anchor_), from.trace,
                        kBackwardDeviations * std::sqrt(from.belief.along_m2)});
    labels_.push_back(
        {.cost = cost - before_m * step_.cost_per_m,
         .travelled_m = -at_m,
         .felt_m = from.felt_m + from.place.at_m * graph_.toll(from.arc).weight - before_m,
         .arc = arc,
         .source = static_cast<uint32_t>(sources_.size() - 1),
         .parent = from.link,
         .link = goes_on ? from.link : kNone,
         .entry = goes_on ? Entry::kJunction : Entry::kUTurn,
         .is_first = true});
    follow_latest(0);
  };
  if (cost >= layer_.limit()) return;
  start(from.arc, from.place.at_m, from.belief.after(step_));

  if (dot(from.place.heading, step_.chord) > kStraightOnCosine * norm(step_.chord)) return;
  const Arc back = reversed(from.arc);
  cost += kUTurnCost + breach_cost(graph_, from.arc, back);
  if (cost >= layer_.limit()) return;
  const double at_m = graph_.shape(back).length_m() - from.place.at_m;
  // The turn came at some time during the step, so the distance back is in doubt.
  Belief turned = from.belief.turned_round().after(step_);
  turned.along_m2 += step_.advance_m * step_.advance_m / 4;
  start(back, at_m, turned);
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

// Offers the latest label's candidate, if it can have one, and queues the label, if it can lead to
// others. Its arc starts no nearer to the anchor than start_m.
void Search::follow_latest(double start_m) {
  const uint32_t label = labels_.size() - 1;
  if (!admit(label)) return;
  Label& on = labels_[label];
  const Forecast& forecast = sources_[on.source].forecast;
  const Shape shape = graph_.shape(on.arc);
  const Point end = anchor_->frame.xy(shape.place(shape.size() - 1));
  on.length_m = shape.length_m();
  on.weight = graph_.toll(on.arc).weight;
  on.end_m = norm(end);

  const double nearest_m = (start_m + on.end_m - on.length_m) / 2;
  if (nearest_m < anchor_->radius_m &&
      on.cost + misfit_cost(forecast.least_distance2_at(nearest_m)) < layer_.limit()) {
    offer_candidate(label, shape);
  }

  const double travelled_m = on.travelled_m + on.length_m;
  if (travelled_m > step_.advance_m + forecast.reach_m()) return;
  const double to_go_m = std::max(0.0, on.end_m - anchor_->radius_m);
  if (travelled_m + to_go_m > step_.longest_m) return;
  const double to_pay =
      cost_to_come(step_, on.end_m, anchor_->radius_m) +
      misfit_cost(forecast.least_distance2_beyond(end, step_.advance_m - travelled_m));
  const double expected_cost = on.cost + on.length_m * on.weight * step_.cost_per_m + to_pay;
  if (expected_cost >= layer_.limit()) return;
  queue_.push_back({expected_cost, label, static_cast<float>(to_pay)});
  std::push_heap(queue_.begin(), queue_.end());
}

void Search::enter_next_arcs(uint32_t label, double to_pay) {
  const Label from = labels_[label];
  const double felt_m = double{from.length_m} * from.weight;
  const Turns turns(graph_, from.arc, step_.cost_per_m);
  for (const Arc arc : turns.choices()) {
    const double cost = from.cost + felt_m * step_.cost_per_m + turns.cost(arc);
    if (cost + to_pay >= layer_.limit()) continue;
    labels_.push_back(
        {cost, from.travelled_m + from.length_m, from.felt_m + felt_m, arc, from.source, label});
    follow_latest(from.end_m);
  }
}

// Tells whether a new label is worth following, given the others on its arc.
bool Search::admit(uint32_t label) {
  Label& arrival = labels_[label];
  uint32_t& latest = latest_labels_[arrival.arc];
  for (uint32_t other = latest; other != kNone; other = labels_[other].earlier) {
    Label& rival = labels_[other];
    // A route that is under way along the arc does not stand in the way of a return to its start.
    const bool comparable = !(rival.is_first || arrival.is_first) ||
                            std::abs(arrival.travelled_m - rival.travelled_m) < kSamePlaceM;
    if (rival.is_beaten || !comparable) continue;
    const double margin = arrival.cost - rival.cost + detour_cost(arrival.felt_m - rival.felt_m);
    const double hopeless = rival.source == arrival.source ? 0 : hopeless_margin_;
    if (margin >= hopeless) {
      contests_.push_back({other, label, margin});
      return false;
    }
    if (-margin > hopeless) {
      rival.is_beaten = true;
      contests_.push_back({label, other, -margin});
    }
  }
  arrival.earlier = std::exchange(latest, label);
  return true;
}

void Search::offer_candidate(uint32_t label, const Shape& shape) {
  const Label& on = labels_[label];
  const auto& [forecast, trace, slack_m] = sources_[on.source];
  const Candidate place =
      forecast.best_on(shape, step_.advance_m - on.travelled_m, -on.travelled_m - slack_m);
  // The very start of an arc is the end of the one before, which has had its turn.
  if ((place.at_m == 0 && !on.is_first) || on.travelled_m + place.at_m > step_.longest_m) return;
  const double cost =
      on.cost + place.at_m * on.weight * step_.cost_per_m + misfit_cost(place.distance2);
  if (cost < layer_.limit()) {
    layer_.offer({cost, link_of(label), trace, on.felt_m, on.arc, place}, forecast);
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
