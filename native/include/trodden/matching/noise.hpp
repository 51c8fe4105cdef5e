// Estimates of a track's noise, so that nobody has to tune the matcher.
#pragma once

#include <optional>
#include <span>

#include "trodden/matching/fixes.hpp"

namespace trodden::matching {

// A fix's error on each axis is a drift that changes slowly, plus a scatter that is new each time.
struct Noise {
  double drift_m, scatter_m;
  // The share of the variance that shows in the track itself. The rest is allowed for the map.
  double evident_share = 1;

  double total_m() const { return std::sqrt(drift_m * drift_m + scatter_m * scatter_m); }
};

// A receiver's error wanders as satellites and reflections change, over about this long.
inline constexpr double kDriftTimeS = 30;

// What to assume of a track that does not show its noise: a phone in a town.
inline constexpr Noise kUsualNoise{12, 5, 0};

// From how far fixes lie off the line between their neighbours. Nothing if they are too few, or so
// far apart that this shows the bends of the road instead.
std::optional<Noise> noise_from_roughness(std::span<const Fix> fixes);

// How far an anchor lay to the left of the road to which it was matched.
struct Residual {
  double left_m, time_s;
};

// From a match. The fewer the residuals, the nearer it stays to the noise that the match assumed.
Noise noise_from_residuals(std::span<const Residual> residuals, Noise assumed);

}  // namespace trodden::matching
