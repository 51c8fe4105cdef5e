// The cheapest way to explain some samples, each by an arc or by being off the network.
#pragma once

#include "network.hpp"

namespace trodden::maps {

// The arcs that lead from one sample to the next, last first, and padded with kNone. The first is
// the sample's own, which is kNone off the network.
using Move = std::array<int32_t, 3>;

class Viterbi {
 public:
  Viterbi(const Network& network, const Costs& costs) : network_(network), costs_(costs) {}

  // `before` is the arc of the sample before these, or kNone. A line may begin anywhere for free.
  std::vector<Move> run(std::span<const Sample> samples, int32_t before, bool begins);

 private:
  struct State {
    Move move;
    int32_t parent;
    double cost, own_cost;
  };

  void advance(const Sample& sample, double joining);
  void spread(int32_t parent, const Move& move, double cost, const Sample& sample);
  void offer(int32_t parent, const Move& move, double cost, const Sample& sample);
  double leaving_cost(int32_t arc) const;

  const Network& network_;
  Costs costs_;
  // A layer for each sample, each led by its state off the network.
  std::vector<State> states_;
  int32_t layer_ = 0;
  // For each arc, its state in the last layer, if that holds it.
  std::vector<int32_t> slots_;
};

}  // namespace trodden::maps
