// How a stretch moves: its speeds, and how they change with time, slope and bends.
#pragma once

#include <algorithm>
#include <utility>

#include "trodden/modes.hpp"

namespace trodden::modes {

// Values, each of which lasted some time.
class Spread {
 public:
  explicit Spread(size_t most) { items_.reserve(most); }
  void add(double value, double weight) {
    if (std::isnan(value)) return;
    items_.push_back({value, weight});
    total_ += weight;
  }
  double total() const { return total_; }
  // The least value up to which so much of the weight lies. By selection about a pivot, with no
  // branch on the values: to sort them took most of the time of all measures.
  double quantile(double share) {
    double wanted = share * total_;
    for (std::span<Item> rest = items_; !rest.empty();) {
      const double pivot = rest[rest.size() / 2].value;
      double below = 0, upto = 0;
      for (const Item& item : rest) {
        below += item.weight * (item.value < pivot);
        upto += item.weight * (item.value <= pivot);
      }
      const bool is_below = below >= wanted && below > 0;
      if (!is_below && upto >= wanted) return pivot;
      if (!is_below) wanted -= upto;
      const double side = is_below ? -1 : 1;
      size_t count = 0;
      for (Item& item : rest) {
        const bool is_wanted = side * item.value > side * pivot;
        std::swap(item, rest[count]);
        count += is_wanted;
      }
      if (count == 0) return pivot;
      rest = rest.first(count);
    }
    return NAN;
  }

 private:
  struct Item {
    double value, weight;
  };
  std::vector<Item> items_;
  double total_ = 0;
};

// Fills in the measures of speed, acceleration, power, slope and cornering.
void measure_dynamics(std::span<const Step> steps, Measures& out);

}  // namespace trodden::modes
