// The hypotheses at one anchor: a column of the Viterbi lattice, with at most one for each arc.
#pragma once

#include <algorithm>
#include <vector>

#include "trodden/matching/arc_map.hpp"
#include "trodden/matching/kalman.hpp"
#include "trodden/matching/routes.hpp"

namespace trodden::matching {

struct Hypothesis {
  double cost;
  uint32_t link;
  uint32_t trace;         // the last position that it has put on record
  double weighted_m = 0;  // the weighted length of its route, up to the start of the arc
  Arc arc = kNone;
  Candidate place{};
  KalmanState state{};
};

class Layer {
 public:
  Layer(const Parameters& parameters, RouteTree& routes)
      : parameters_(parameters), routes_(routes) {
    slots_.reserve(16);
    ranking_.reserve(16);
  }

  // Starts afresh, knowing that the anchor can be explained at this cost. Hypotheses that cost more
  // than the best by the beam are dropped.
  void open(double cost, double beam);
  double best_cost() const { return best_cost_; }
  // Whether a hypothesis that was offered is the best explanation so far.
  bool is_on_road() const { return is_on_road_; }
  // What a hypothesis must cost less than.
  double limit() const { return best_cost_ + beam_; }
  void offer(Hypothesis hypothesis, const Prediction& prediction);
  // The survivors, best first.
  void close(std::vector<Hypothesis>& survivors);

 private:
  struct Slot {
    Hypothesis best;
    double rival_margin = INFINITY;
    uint32_t rival_link = kNone;
  };

  const Parameters& parameters_;
  RouteTree& routes_;
  double beam_ = 0, best_cost_ = 0;
  bool is_on_road_ = false;
  ArcMap slot_of_;
  std::vector<Slot> slots_;
  std::vector<std::pair<double, uint32_t>> ranking_;
};

}  // namespace trodden::matching
