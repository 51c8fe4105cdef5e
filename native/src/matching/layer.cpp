#include "trodden/matching/layer.hpp"

#include <algorithm>

namespace trodden::matching {

// This bounds the work in a tangle of paths.
constexpr size_t kMostSurvivors = 48;

void Layer::open(double cost, double beam) {
  best_cost_ = cost;
  beam_ = beam;
  is_on_road_ = false;
  slot_of_.clear();
  slots_.clear();
}

void Layer::offer(Hypothesis hypothesis, const Prediction& prediction) {
  uint32_t& index = slot_of_[hypothesis.arc];
  if (index == kNone) {
    index = slots_.size();
    slots_.push_back({{INFINITY, hypothesis.link, kNone}});
  }
  Slot& slot = slots_[index];
  const double detour = second_best_cost(parameters_, hypothesis.weighted_m - slot.best.weighted_m);
  const double margin = hypothesis.cost + detour - slot.best.cost;
  if (margin < 0) {
    is_on_road_ |= hypothesis.cost < best_cost_;
    best_cost_ = std::min(best_cost_, hypothesis.cost);
    hypothesis.state = prediction.updated(hypothesis.place);
    std::swap(slot.best, hypothesis);
    slot.rival_margin -= margin;
  }
  if (hypothesis.link != slot.best.link && std::abs(margin) < slot.rival_margin) {
    slot.rival_margin = std::abs(margin);
    slot.rival_link = hypothesis.link;
  }
}

void Layer::close(std::vector<Hypothesis>& survivors) {
  ranking_.clear();
  for (uint32_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].best.cost < limit()) ranking_.emplace_back(slots_[i].best.cost, i);
  }
  std::ranges::sort(ranking_);
  ranking_.resize(std::min(ranking_.size(), kMostSurvivors));
  survivors.clear();
  survivors.reserve(ranking_.size());
  for (const auto& [cost, i] : ranking_) {
    survivors.push_back(slots_[i].best);
    routes_.note_rival(slots_[i].best.link, slots_[i].rival_link, slots_[i].rival_margin);
  }
}

}  // namespace trodden::matching
