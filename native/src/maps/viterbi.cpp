#include "viterbi.hpp"

#include <limits>

namespace trodden::maps {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
// Of passing over an edge, or of staying on one. It settles ties in favour of an even pace.
constexpr double kUnevenCost = 0.1;
constexpr Move kOff{kNone, kNone, kNone};

}  // namespace

std::vector<Move> Viterbi::run(std::span<const Sample> samples, int32_t before, bool begins) {
  slots_.resize(2 * network_.edge_count());
  states_.assign(1, {kOff, kNone, before == kNone ? 0 : kNever, 0});
  if (before != kNone) states_.push_back({{before, kNone, kNone}, kNone, 0, 0});
  layer_ = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    advance(samples[i], begins && i == 0 ? 0 : costs_.leave);
  }
  std::vector<Move> moves(samples.size());
  const State* state =
      &*std::ranges::min_element(std::span(states_).subspan(layer_), {}, &State::cost);
  for (size_t i = moves.size(); i-- > 0; state = &states_[state->parent]) moves[i] = state->move;
  return moves;
}

void Viterbi::advance(const Sample& sample, double joining) {
  const int32_t first = layer_, end = static_cast<int32_t>(states_.size());
  State off{kOff, first, states_[first].cost, 1};
  double best = off.cost;
  for (int32_t i = first + 1; i < end; ++i) {
    best = std::min(best, states_[i].cost);
    const double cost = states_[i].cost + leaving_cost(states_[i].move[0]);
    if (cost < off.cost) off = {kOff, i, cost, 1};
  }
  off.cost += off.own_cost;
  layer_ = end;
  states_.push_back(off);

  // Any state that is further behind would be better reached by leaving and joining again.
  const double limit = best + 2 * costs_.leave;
  for (int32_t i = first + 1; i < end; ++i) {
    const double cost = states_[i].cost;
    if (cost > limit) continue;
    const int32_t arc = states_[i].move[0];
    offer(i, {arc, kNone, kNone}, cost + kUnevenCost, sample);
    if (cost + costs_.leave <= limit)
      offer(i, {arc ^ 1, kNone, kNone}, cost + costs_.leave, sample);
    spread(i, kOff, cost, sample);
  }
  if (const double cost = states_[first].cost; cost + joining <= limit) {
    network_.each_edge_near(sample.at, [&](int32_t edge) {
      for (const int32_t arc : {2 * edge, 2 * edge + 1}) {
        const bool is_free = network_.is_dead_end(network_.tail(arc));
        offer(first, {arc, kNone, kNone}, cost + (is_free ? 0 : joining), sample);
      }
    });
  }
}

void Viterbi::spread(int32_t parent, const Move& move, double cost, const Sample& sample) {
  const int32_t last = move[0] == kNone ? states_[parent].move[0] : move[0];
  for (int32_t arc = network_.first_arc(network_.head(last)); arc != kNone;
       arc = network_.next_arc(arc)) {
    if (arc == (last ^ 1) || !network_.is_open(arc)) continue;
    const Move longer{arc, move[0], move[1]};
    offer(parent, longer, cost, sample);
    if (longer.back() == kNone) spread(parent, longer, cost + kUnevenCost, sample);
  }
}

void Viterbi::offer(int32_t parent, const Move& move, double cost, const Sample& sample) {
  int32_t& slot = slots_[move[0]];
  if (slot > layer_ && slot < std::ssize(states_) && states_[slot].move[0] == move[0]) {
    State& state = states_[slot];
    if (cost + state.own_cost < state.cost) {
      state = {move, parent, cost + state.own_cost, state.own_cost};
    }
  } else if (network_.is_open(move[0])) {
    const double own_cost = network_.cost(move[0], sample);
    if (own_cost > 1 + 2 * costs_.leave) return;
    slot = static_cast<int32_t>(states_.size());
    states_.push_back({move, parent, cost + own_cost, own_cost});
  }
}

// To go on from a dead end makes no new junction.
double Viterbi::leaving_cost(int32_t arc) const {
  return network_.is_dead_end(network_.head(arc)) ? 0 : costs_.leave;
}

}  // namespace trodden::maps
