#include "trodden/matching/viterbi.hpp"

#include <algorithm>
#include <array>

#include "trodden/matching/search.hpp"

namespace trodden::matching {
namespace {

// So many anchors in a row can be passed over as outliers.
constexpr size_t kMostOutliers = 2;
// Hypotheses that cost this much more than the best are dropped. The beam narrows where there were
// many at the last anchor, as tangles offer many ways back to the true route. It also narrows over
// a long step, where each nat of it lets the search roam further.
constexpr double kBeam = 7;
constexpr double kBeamPerSurvivor = 0.6;
constexpr double kBeamPerM = 0.04;
constexpr double kShortStepM = 100;
constexpr double kNarrowestBeam = 4;
// A dropped hypothesis matters only if the best one later costs more than usual, which is up to
// this share of what being off the road costs. Once the excess adds up to kMostSurprise, the last
// anchors are matched again with a wider beam: those of so many seconds, within these numbers.
constexpr double kUsualShare = 0.8;
constexpr double kMostSurprise = 4;
constexpr double kSecondLookBeam = 4.5;
constexpr double kSecondLookS = 120;
constexpr uint32_t kLeastLookBack = 2, kMostLookBack = 28;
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

// The hypotheses that survive an anchor.
struct Column {
  std::vector<Hypothesis> on_road;  // best first
  Hypothesis off_road{};
  double surprise = 0;  // how much more than usual the best has cost of late

  const Hypothesis& best() const {
    return on_road.empty() || off_road.cost < on_road[0].cost ? off_road : on_road[0];
  }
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
      advance_to(anchor, beam_at(anchor));
      if (column(anchor).surprise > kMostSurprise) look_again(anchor);
      search_.check_progress((done += difficulty(anchors_[anchor])) / whole);
    }
    return best_path();
  }

 private:
  Column& column(size_t anchor) { return recent_[anchor % recent_.size()]; }

  double beam_at(uint32_t anchor) {
    const double crowding = kBeamPerSurvivor * column(anchor - 1).on_road.size();
    const double roaming = kBeamPerM * std::max(0.0, anchors_[anchor].advance_m - kShortStepM);
    return std::max(kNarrowestBeam, kBeam - crowding - roaming);
  }

  // No anchor gets more than one second look.
  void look_again(uint32_t last) {
    const auto is_recent = [&](uint32_t anchor) {
      return last - anchor < kLeastLookBack ||
             (last - anchor < kMostLookBack &&
              anchors_[last].time_s - anchors_[anchor].time_s < kSecondLookS);
    };
    uint32_t anchor = last;
    while (anchor - 1 > looked_again_ && is_recent(anchor)) --anchor;
    for (; anchor <= last; ++anchor) advance_to(anchor, beam_at(anchor) + kSecondLookBeam);
    looked_again_ = last;
    column(last).surprise = 0;
  }

  void start() {
    const uint32_t link = routes_.extend(RouteTree::kRoot, kNone, Entry::kOffRoad);
    column(0).off_road = {pace_.leave_cost, link, kNone};
    layer_.open(pace_.leave_cost, kBeam);
    search_.join({0, RouteTree::kRoot, kNone}, noise_, anchors_[0]);
    record(0);
  }

  void advance_to(uint32_t anchor, double beam) {
    const Column& before = column(anchor - 1);
    Column& now = column(anchor);
    const Step step = step_over(anchors_.subspan(anchor - 1, 2), noise_, pace_);
    now.off_road = off_road_after(before, step);
    layer_.open(now.off_road.cost, beam);
    if (step.advance_m < kLongStepM || has_road_near(anchors_[anchor])) {
      search_.advance(before.on_road, 0, step, anchors_[anchor]);
    }
    if (now.off_road.cost < layer_.best_cost() + kRejoinMargin) {
      layer_.widen(kBeam);
      search_.join(now.off_road, noise_, anchors_[anchor]);
    }
    for (size_t outliers = 1; outliers <= kMostOutliers && outliers < anchor; ++outliers) {
      pass_over(anchor, outliers);
    }
    record(anchor);
    const double paid = now.best().cost - before.best().cost;
    now.surprise = std::max(0.0, before.surprise + paid - kUsualShare * step.off_road_cost);
  }

  bool has_road_near(const Anchor& anchor) const {
    return !graph_.edges_near(anchor.frame, anchor.radius_m).empty();
  }

  // The one hypothesis off the road either stays there, or is replaced by the best on the road.
  Hypothesis off_road_after(const Column& before, const Step& step) {
    Hypothesis off_road = before.off_road;
    if (const Hypothesis& best = before.best(); best.cost + pace_.leave_cost < off_road.cost) {
      const uint32_t link = routes_.extend(best.link, kNone, Entry::kOffRoad);
      off_road = {best.cost + pace_.leave_cost, link, best.trace, best.felt_m};
    }
    off_road.cost += step.off_road_cost;
    off_road.felt_m += step.advance_m * pace_.minor_road_weight;
    return off_road;
  }

  // Reaches the anchor straight from before the outliers. It is tried only where they fitted badly.
  void pass_over(uint32_t anchor, size_t outliers) {
    const size_t before = anchor - 1 - outliers;
    const std::span<const Hypothesis> on_road = column(before).on_road;
    if (on_road.empty()) return;
    const double budget = layer_.best_cost() - on_road[0].cost;
    if (outliers * kOutlierCost >= budget) return;
    const auto passed = anchors_.subspan(before, outliers + 2);
    const Step step = step_over(passed, noise_, pace_);
    const double cost = outliers_cost(passed, step, pace_);
    if (cost < budget) search_.advance(on_road, cost, step, anchors_[anchor]);
  }

  void record(uint32_t anchor) {
    const auto trace = [&](Hypothesis& hypothesis) {
      const Candidate& place = hypothesis.place;
      traces_.push_back({hypothesis.trace, hypothesis.link, anchor, static_cast<float>(place.at_m),
                         static_cast<float>(cross(place.xy, place.heading)),
                         static_cast<float>(dot(place.xy, place.xy))});
      hypothesis.trace = traces_.size() - 1;
    };
    layer_.close(column(anchor).on_road);
    std::ranges::for_each(column(anchor).on_road, trace);
    trace(column(anchor).off_road);
  }

  Path best_path() {
    const Hypothesis& best = column(anchors_.size() - 1).best();
    for (const Hypothesis& other : column(anchors_.size() - 1).on_road) {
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
  std::array<Column, kMostLookBack + kMostOutliers + 2> recent_;
  uint32_t looked_again_ = 0;  // the last anchor that has had a second look
  std::vector<Trace> traces_;
};

}  // namespace

Path most_likely_path(const Graph& graph, std::span<const Anchor> anchors, Noise noise, Pace pace) {
  return Viterbi(graph, anchors, noise, pace).run();
}

}  // namespace trodden::matching
