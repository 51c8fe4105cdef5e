// Estimates of a track's noise, so that nobody has to tune the matcher.
#pragma once

#include <optional>
#include <span>

#include "trodden/matching/fixes.hpp"

namespace trodden::matching {

// What to assume of a track that does not show its noise: a phone in a town.
inline constexpr Noise kUsualNoise{10, 5, 0};

// From how far fixes lie off the line between their neighbours. Nothing if they are too few, or so
// far apart that this shows the bends of the road instead.
std::optional<Noise> noise_from_roughness(std::span<const Fix> fixes);

// How far an anchor lay to the left of the road to which it was matched.
struct Residual {
  double left_m, time_s;
};

// From a first match. Nothing if there are too few residuals.
std::optional<Noise> noise_from_residuals(std::span<const Residual> residuals);

}  // namespace trodden::matching
