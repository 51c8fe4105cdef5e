#include "trodden/matching/viterbi.hpp"

#include <algorithm>
#include <array>

#include "trodden/matching/search.hpp"

namespace trodden::matching {
namespace {

// So many anchors in a row can be passed over as outliers.
constexpr size_t kMostOutliers = 2;
// Roads are looked up only while being off them is within this cost of the best hypothesis.
constexpr double kRejoinMargin = 5;
// Before a search as long as this, it pays to look whether there is a road to find.
constexpr double kLongStepM = 500;
// The work of a step grows with its length, up to about this.
constexpr double kHardestStepM = 5000;

double difficulty(const Anchor& anchor) {
  return std::min<double>(anchor.advance_m, kHardestStepM);
}

// A position that some hypothesis held, and the one that it held before.
struct Trace {
  uint32_t previous, link, anchor;
  float at_m, left_m, offset_m2;
};

class Viterbi {
 public:
  Viterbi(const Graph& graph, std::span<const Anchor> anchors, Noise noise, Pace pace)
      : graph_(graph),
        anchors_(anchors),
        noise_(noise),
        pace_(pace),
        search_(graph, routes_, layer_) {}

  Path run() {
    start();
    double done = 0, whole = 0;
    for (const Anchor& anchor : anchors_.subspan(1)) whole += difficulty(anchor);
    for (uint32_t anchor = 1; anchor < anchors_.size(); ++anchor) {
      advance_to(anchor);
      search_.check_progress((done += difficulty(anchors_[anchor])) / whole);
    }
    return best_path();
  }

 private:
  std::vector<Hypothesis>& survivors(size_t anchor) { return recent_[anchor % recent_.size()]; }

  const Hypothesis& best_at(size_t anchor) {
    const auto& on_road = survivors(anchor);
    return on_road.empty() || off_road_.cost < on_road[0].cost ? off_road_ : on_road[0];
  }

  void start() {
    off_road_ = {pace_.leave_cost, routes_.extend(RouteTree::kRoot, kNone, Entry::kOffRoad), kNone};
    layer_.open(off_road_.cost);
    search_.join({0, RouteTree::kRoot, kNone}, noise_, anchors_[0]);
    record(0);
  }

  void advance_to(uint32_t anchor) {
    const Step step = step_over(anchors_.subspan(anchor - 1, 2), noise_, pace_);
    go_off_road(survivors(anchor - 1), step);
    layer_.open(off_road_.cost);
    if (step.advance_m < kLongStepM || has_road_near(anchors_[anchor])) {
      search_.advance(survivors(anchor - 1), 0, step, anchors_[anchor]);
    }
    if (off_road_.cost < layer_.best_cost() + kRejoinMargin) {
      layer_.widen();
      search_.join(off_road_, noise_, anchors_[anchor]);
    }
    for (size_t outliers = 1; outliers <= kMostOutliers && outliers < anchor; ++outliers) {
      pass_over(anchor, outliers);
    }
    record(anchor);
  }

  bool has_road_near(const Anchor& anchor) const {
    return !graph_.edges_near(anchor.frame, anchor.radius_m).empty();
  }

  // The one hypothesis off the road either stays there, or is replaced by the best on the road.
  void go_off_road(std::span<const Hypothesis> on_road, const Step& step) {
    if (!on_road.empty() && on_road[0].cost + pace_.leave_cost < off_road_.cost) {
      const uint32_t link = routes_.extend(on_road[0].link, kNone, Entry::kOffRoad);
      off_road_ = {on_road[0].cost + pace_.leave_cost, link, on_road[0].trace, on_road[0].felt_m};
    }
    off_road_.cost += step.off_road_cost;
    off_road_.felt_m += step.advance_m * pace_.minor_road_weight;
  }

  // Reaches the anchor straight from before the outliers. It is tried only where they fitted badly.
  void pass_over(uint32_t anchor, size_t outliers) {
    const size_t before = anchor - 1 - outliers;
    if (survivors(before).empty()) return;
    const double budget = layer_.best_cost() - survivors(before)[0].cost;
    if (outliers * kOutlierCost >= budget) return;
    const auto passed = anchors_.subspan(before, outliers + 2);
    const Step step = step_over(passed, noise_, pace_);
    const double cost = outliers_cost(passed, step, pace_);
    if (cost < budget) search_.advance(survivors(before), cost, step, anchors_[anchor]);
  }

  void record(uint32_t anchor) {
    const auto trace = [&](Hypothesis& hypothesis) {
      const Candidate& place = hypothesis.place;
      traces_.push_back({hypothesis.trace, hypothesis.link, anchor, static_cast<float>(place.at_m),
                         static_cast<float>(cross(place.xy, place.heading)),
                         static_cast<float>(dot(place.xy, place.xy))});
      hypothesis.trace = traces_.size() - 1;
    };
    layer_.close(survivors(anchor));
    std::ranges::for_each(survivors(anchor), trace);
    trace(off_road_);
  }

  Path best_path() {
    const Hypothesis& best = best_at(anchors_.size() - 1);
    for (const Hypothesis& other : survivors(anchors_.size() - 1)) {
      routes_.note_rival(best.link, other.link, other.cost - best.cost);
    }
    const std::vector<uint32_t> route = routes_.route_to(best.link);
    const std::vector<double> probabilities = routes_.probabilities(route);
    Path path;
    for (size_t i = 0; i < route.size(); ++i) {
      path.visits.push_back({routes_[route[i]].arc, routes_[route[i]].entry, probabilities[i]});
    }
    uint32_t visit = route.size() - 1;
    for (uint32_t i = best.trace; i != kNone; i = traces_[i].previous) {
      while (route[visit] != traces_[i].link) --visit;
      path.positions.push_back({traces_[i].anchor, visit, traces_[i].at_m, traces_[i].left_m,
                                std::sqrt(traces_[i].offset_m2)});
    }
    std::ranges::reverse(path.positions);
    return path;
  }

  const Graph& graph_;
  std::span<const Anchor> anchors_;
  Noise noise_;
  Pace pace_;
  RouteTree routes_;
  Layer layer_{routes_};
  Search search_;
  std::array<std::vector<Hypothesis>, kMostOutliers + 2> recent_;
  Hypothesis off_road_{};
  std::vector<Trace> traces_;
};

}  // namespace

Path most_likely_path(const Graph& graph, std::span<const Anchor> anchors, Noise noise, Pace pace) {
  return Viterbi(graph, anchors, noise, pace).run();
}

}  // namespace trodden::matching
