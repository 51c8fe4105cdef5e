#include "trodden/matching/viterbi.hpp"

#include <algorithm>
#include <array>

#include "trodden/matching/search.hpp"

namespace trodden::matching {
namespace {

// So many anchors in a row can be passed over as outliers.
constexpr size_t kMostOutliers = 2;
// A second look goes back by no more anchors than this.
constexpr uint32_t kMostLookBack = 28;

// The work of a step grows with its length, up to about this.
constexpr double kHardestStepM = 5000;

double difficulty(const Anchor& anchor) { return std::min(anchor.advance_m, kHardestStepM); }

// A position that some hypothesis held, and the one that it held before.
struct Trace {
  uint32_t previous, link, anchor;
  float at_m, offset_m2;
};

// The hypotheses that survive an anchor.
struct Column {
  std::vector<Hypothesis> on_road;  // best first
  Hypothesis off_road{};
  double cusum = 0;  // how much more than usual the best has cost of late

  const Hypothesis& best() const {
    return on_road.empty() || off_road.cost < on_road[0].cost ? off_road : on_road[0];
  }
};

class Viterbi {
 public:
  Viterbi(const Model& model, std::span<const Anchor> anchors)
      : model_(model), parameters_(model.parameters), anchors_(anchors) {
    traces_.reserve(4 * anchors.size());
  }

  Path run() {
    start();
    double done = 0, whole = 0;
    for (const Anchor& anchor : anchors_.subspan(1)) whole += difficulty(anchor);
    for (uint32_t anchor = 1; anchor < anchors_.size(); ++anchor) {
      advance_to(anchor, 0);
      if (column(anchor).cusum > parameters_.cusum_threshold) look_again(anchor);
      search_.check_progress((done += difficulty(anchors_[anchor])) / whole);
    }
    finish();
    return best_path();
  }

 private:
  Column& column(size_t anchor) { return recent_[anchor % recent_.size()]; }

  // No anchor gets more than one second look.
  void look_again(uint32_t last) {
    uint32_t first = last;
    while (first - 1 > looked_again_ && last - first < kMostLookBack &&
           anchors_[last].time_s - anchors_[first - 2].leave_s < parameters_.second_look_s) {
      --first;
    }
    if (first == last) return;
    for (; first <= last; ++first) advance_to(first, parameters_.second_look_beam);
    looked_again_ = last;
    column(last).cusum = 0;
  }

  void start() {
    const uint32_t link = routes_.extend(RouteTree::kRoot, kNone, Entry::kOffRoad);
    column(0).off_road = {leave_cost(0), link, kNone};
    layer_.open(model_.pace.leave_cost, parameters_.beam);
    search_.join({0, RouteTree::kRoot, kNone}, anchors_[0]);
    if (is_sparse(0) && layer_.best_cost() > parameters_.yard_cost) {
      search_.join({parameters_.yard_cost, RouteTree::kRoot, kNone}, in_yard(anchors_[0]));
    }
    record(0);
  }

  void advance_to(uint32_t index, double widening) {
    const Anchor& anchor = anchors_[index];
    const Column& before = column(index - 1);
    Column& now = column(index);
    const Transition step = transition_over(model_, anchors_.subspan(index - 1, 2));

    const double detour_beam = parameters_.detour_beam + widening;
    now.off_road = off_road_after(before, index, step);
    layer_.open(now.off_road.cost, parameters_.beam + widening);

    const double patience = widening > 0 ? parameters_.second_look_patience : 1;
    search_.advance(before.on_road, 0, step, anchor, detour_beam, patience);
    const bool may_rejoin = now.off_road.cost < layer_.best_cost() + parameters_.rejoin_margin;
    if (may_rejoin) search_.join(now.off_road, anchor);
    const double in_yard_cost =
        before.best().cost + anchor.chord_m * step.cost_per_straight_m + parameters_.yard_cost;
    if (is_sparse(index) && (may_rejoin || layer_.best_cost() > in_yard_cost)) {
      const Anchor yard = in_yard(anchor);
      search_.advance(before.on_road, parameters_.yard_cost, step, yard, detour_beam, patience);
      if (may_rejoin) search_.join(now.off_road, yard);
    }
    for (size_t outliers = 1; outliers <= kMostOutliers && outliers < index; ++outliers) {
      pass_over(index, outliers);
    }
    record(index);
    const double paid = now.best().cost - before.best().cost;
    now.cusum =
        std::max(0.0, before.cusum + paid - parameters_.cusum_allowance * step.off_road_cost);
  }

  // Whether a step to or from the anchor is so long that no fix need show where it left the road.
  bool is_sparse(size_t anchor) const {
    const Anchor& next = anchors_[std::min(anchor + 1, anchors_.size() - 1)];
    const auto hides = [&](const Anchor& to) {
      return to.hiding > 0.5 && to.chord_m > parameters_.yard_m / 2;
    };
    return hides(anchors_[anchor]) || hides(next);
  }

  // The anchor as it is seen from a road that only leads to near it.
  Anchor in_yard(Anchor anchor) const {
    anchor.radius_m = std::max(anchor.radius_m, parameters_.yard_m);
    anchor.scatter_m2 += std::pow(parameters_.yard_m / 4, 2);
    return anchor;
  }

  double leave_cost(size_t anchor) const {
    return model_.pace.leave_cost -
           (anchor == 0 || anchors_[anchor].is_stay) * parameters_.door_discount;
  }

  // The one hypothesis off the road either stays there, or is replaced by the best on the road.
  Hypothesis off_road_after(const Column& before, size_t index, const Transition& step) {
    const Anchor& left = anchors_[index - 1];
    Hypothesis off_road = before.off_road;
    if (!before.on_road.empty()) {
      const Hypothesis& best = before.on_road[0];
      const bool has_left = dot(best.place.xy, best.place.xy) > left.radius_m * left.radius_m;
      // In a yard, part of the price has been paid already.
      const double cost =
          best.cost + std::max(0.0, leave_cost(index) - has_left * parameters_.yard_cost);
      if (cost < off_road.cost) {
        const uint32_t link = routes_.extend(best.link, kNone, Entry::kOffRoad);
        off_road = {cost, link, best.trace, best.weighted_m};
      }
    }
    off_road.cost += step.off_road_cost;
    off_road.weighted_m += step.advance_m * model_.pace.minor_road_weight;
    return off_road;
  }

  // Reaches the anchor straight from before the outliers. It is tried only where they fitted badly.
  void pass_over(uint32_t anchor, size_t outliers) {
    const size_t before = anchor - 1 - outliers;
    const std::span<const Hypothesis> on_road = column(before).on_road;
    if (on_road.empty()) return;
    const double budget = layer_.best_cost() - on_road[0].cost;
    if (outliers * parameters_.outlier_cost >= budget) return;
    const auto passed = anchors_.subspan(before, outliers + 2);
    const Transition step = transition_over(model_, passed);
    const double cost = outliers_cost(model_, passed, step);
    if (cost < budget) search_.advance(on_road, cost, step, anchors_[anchor], 0, 1);
  }

  void record(uint32_t anchor) {
    const auto trace = [&](Hypothesis& hypothesis) {
      const Candidate& place = hypothesis.place;
      traces_.push_back({hypothesis.trace, hypothesis.link, anchor,
                         static_cast<float>(place.abeam_m),
                         static_cast<float>(dot(place.xy, place.xy))});
      hypothesis.trace = traces_.size() - 1;
    };
    layer_.close(column(anchor).on_road);
    std::ranges::for_each(column(anchor).on_road, trace);
    trace(column(anchor).off_road);
  }

  // A spell off the road that lasts to the end is as likely as one from the start, unless it is
  // the whole track.
  void finish() {
    Hypothesis& off_road = column(anchors_.size() - 1).off_road;
    if (routes_[off_road.link].parent == RouteTree::kRoot) {
      off_road.cost += parameters_.door_discount;
    } else if (!anchors_.back().is_stay) {
      off_road.cost -= parameters_.door_discount;
    }
  }

  Path best_path() {
    const Hypothesis& best = column(anchors_.size() - 1).best();
    for (const Hypothesis& other : column(anchors_.size() - 1).on_road) {
      routes_.note_rival(best.link, other.link, other.cost - best.cost);
    }
    const std::vector<uint32_t> route = routes_.route_to(best.link);
    const std::vector<double> probabilities =
        routes_.probabilities(route, parameters_.overconfidence);
    Path path;
    path.visits.reserve(route.size());
    path.positions.reserve(anchors_.size());
    for (size_t i = 0; i < route.size(); ++i) {
      path.visits.push_back({routes_[route[i]].arc, routes_[route[i]].entry, probabilities[i]});
    }
    uint32_t visit = route.size() - 1;
    for (uint32_t i = best.trace; i != kNone; i = traces_[i].previous) {
      while (route[visit] != traces_[i].link) --visit;
      path.positions.push_back(
          {traces_[i].anchor, visit, traces_[i].at_m, std::sqrt(traces_[i].offset_m2)});
    }
    std::ranges::reverse(path.positions);
    return path;
  }

  const Model& model_;
  const Parameters& parameters_;
  std::span<const Anchor> anchors_;
  RouteTree routes_{8 * anchors_.size()};
  Layer layer_{parameters_, routes_};
  Search search_{model_, routes_, layer_};
  std::array<Column, kMostLookBack + kMostOutliers + 2> recent_;
  uint32_t looked_again_ = 0;  // the last anchor that has had a second look
  std::vector<Trace> traces_;
};

}  // namespace

Path most_likely_path(const Model& model, std::span<const Anchor> anchors) {
  return Viterbi(model, anchors).run();
}

}  // namespace trodden::matching
