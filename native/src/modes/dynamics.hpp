// How a stretch moves: its speeds, and how they change with time, slope and bends.
#pragma once

#include <algorithm>
#include <utility>

#include "trodden/modes.hpp"

namespace trodden::modes {

// Values, each of which lasted some time.
class Spread {
 public:
  void add(double value, double weight) {
    if (std::isnan(value)) return;
    items_.push_back({value, weight});
    total_ += weight;
  }
  double total() const { return total_; }
  double quantile(double share) {
    if (!std::ranges::is_sorted(items_)) std::ranges::sort(items_);
    double below = 0;
    for (const auto& [value, weight] : items_) {
      if ((below += weight) >= share * total_) return value;
    }
    return NAN;
  }

 private:
  std::vector<std::pair<double, double>> items_;
  double total_ = 0;
};

// Fills in the measures of speed, acceleration, power, slope and cornering.
void measure_dynamics(std::span<const Step> steps, std::span<const LonLat> places, Measures& out);

}  // namespace trodden::modes
