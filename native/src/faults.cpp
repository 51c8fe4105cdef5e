#include "trodden/faults.hpp"

#include <algorithm>
#include <cmath>

namespace trodden {
namespace {

// A Kalman filter on the drift, and the log-likelihood of the line up to here.
struct Filter {
  double mean_m, variance_m2, score;

  // x' = ρx + noise, with as much noise as keeps the variance of x at `stationary_m2`.
  Filter predicted(double correlation, double stationary_m2) const {
    const double kept = correlation * correlation;
    return {correlation * mean_m, kept * variance_m2 + (1 - kept) * stationary_m2, score};
  }

  // The difference is x + white noise.
  Filter updated(const Difference& seen) const {
    if (std::isinf(seen.white_m2)) return *this;
    const double innovation_m = seen.value_m - mean_m, expected_m2 = variance_m2 + seen.white_m2;
    const double gain = variance_m2 / expected_m2;
    return {mean_m + gain * innovation_m, (1 - gain) * variance_m2,
            score - (innovation_m * innovation_m / expected_m2 + std::log(expected_m2)) / 2};
  }
};

}  // namespace

Faults faults(std::span<const Difference> differences, std::span<const FaultKind> kinds,
              double cost) {
  const size_t states = kinds.size() + 1;
  std::vector<Filter> filters(states, {0, 0, -INFINITY});
  std::vector<uint8_t> came_from(differences.size() * states);
  uint8_t best = 0;
  double best_score = 0;
  for (size_t i = 0; i < differences.size(); ++i) {
    const Difference& here = differences[i];
    for (size_t state = 0; state < states; ++state) {
      // The sum of two drifts is taken as one, with their variance and their covariance per step.
      const FaultKind fault = state ? kinds[state - 1] : FaultKind{0, 0};
      const double total_m2 = here.drift_m2 + fault.variance_m2;
      const double shared_m2 =
          here.correlation * here.drift_m2 + fault.correlation * fault.variance_m2;
      const Filter goes_on = filters[state].predicted(shared_m2 / total_m2, total_m2).updated(here);
      const Filter begins = Filter{0, total_m2, best_score - (state ? cost : 0)}.updated(here);
      const bool cut = (i == 0 || state != best) && begins.score > goes_on.score;
      filters[state] = cut ? begins : goes_on;
      came_from[i * states + state] = cut ? best : state;
    }
    best = std::ranges::max_element(filters, {}, &Filter::score) - filters.begin();
    best_score = filters[best].score;
  }
  std::vector<uint8_t> found(differences.size());
  for (size_t i = found.size(); i-- > 0; best = came_from[i * states + best]) found[i] = best;
  return {std::move(found), best_score};
}

}  // namespace trodden
