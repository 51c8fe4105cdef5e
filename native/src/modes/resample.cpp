#include <algorithm>
#include <array>

#include "trodden/modes.hpp"

namespace trodden::modes {
namespace {

// Short enough to show a car pulling away, and to keep every fix of a phone that logs each 5 s.
constexpr double kShortestStepS = 4;
// A step lasts this long for each metre of error, which bounds the error of its speed.
constexpr double kStepSPerM = 0.85;
// No receiver in a pocket does better, whatever it claims.
constexpr double kLeastErrorM = 1;
// The phone's guess says nothing about the time long after the fix that carried it.
constexpr double kPhoneHoldS = 120;

struct Kept {
  size_t index;
  Geocentric place;
  double time_s, error_m;
};

double reading(std::span<const double> channel, size_t i) {
  return channel.empty() || channel[i] < 0 || std::isinf(channel[i]) ? NAN : channel[i];
}

std::vector<Kept> thin(const Fixes& fixes) {
  std::vector<Kept> kept;
  kept.reserve(fixes.places.size());
  for (size_t i = 0; i < fixes.places.size(); ++i) {
    const double error_m = std::max(fixes.error_m[i], kLeastErrorM);
    const double wait_s = std::max(kShortestStepS, kStepSPerM * error_m);
    if (!kept.empty() && fixes.time_s[i] - kept.back().time_s < wait_s) {
      // The last step is stretched to the last fix, so that the legs add up to the track.
      if (i + 1 < fixes.places.size() || kept.size() == 1) continue;
      kept.pop_back();
    }
    kept.push_back({i, geocentric(fixes.places[i]), fixes.time_s[i], error_m});
  }
  return kept;
}

// Spreads the readings of every fix of a step, kept or not, over the time that each one holds.
void align_readings(const Fixes& fixes, size_t first, size_t last, Step& step) {
  std::array<double, 6> phone_s{};
  double sensed_m = 0, sensed_s = 0;
  for (size_t i = first; i < last; ++i) {
    const double held_s = fixes.time_s[i + 1] - fixes.time_s[i];
    const double activity = reading(fixes.phone_activity, i);
    if (activity < phone_s.size()) {
      phone_s[static_cast<size_t>(activity)] += std::min(held_s, kPhoneHoldS);
    }
    const double speed = (reading(fixes.speed_mps, i) + reading(fixes.speed_mps, i + 1)) / 2;
    if (held_s < kGapS && !std::isnan(speed)) {
      sensed_m += speed * held_s;
      sensed_s += held_s;
    }
  }
  step.sensed_mps = sensed_s > step.duration_s / 2 ? sensed_m / sensed_s : NAN;
  step.still = phone_s[1] / step.duration_s;
  step.walking = phone_s[2] / step.duration_s;
  step.running = phone_s[3] / step.duration_s;
  step.cycling = phone_s[4] / step.duration_s;
  step.automotive = phone_s[5] / step.duration_s;
}

// The sensed speed where the positions allow it. Where they do not it is stale, as in a tunnel.
double best_speed_mps(const Step& step) {
  const double distance = step.distance_m, noise = step.noise_m, duration = step.duration_s;
  if (std::abs(step.sensed_mps * duration - distance) <= 2 * noise) return step.sensed_mps;
  // Noise lengthens a short step and not a long one.
  return std::sqrt(std::max(0.0, distance * distance - noise * noise)) / duration;
}

}  // namespace

std::vector<Step> resample(const Fixes& fixes) {
  const auto kept = thin(fixes);
  std::vector<Step> steps;
  steps.reserve(kept.size());
  for (size_t i = 1; i < kept.size(); ++i) {
    const Kept &from = kept[i - 1], &to = kept[i];
    Step& step = steps.emplace_back();
    step.first = static_cast<double>(from.index);
    step.last = static_cast<double>(to.index);
    step.duration_s = to.time_s - from.time_s;
    // A pause or a leap is no travel.
    step.distance_m =
        fixes.part[from.index] == fixes.part[to.index] ? distance_m(from.place, to.place) : 0;
    step.staying = step.distance_m == 0 ? fixes.staying[from.index] * fixes.staying[to.index] : 0;
    step.noise_m = std::max(from.error_m, to.error_m);
    step.rise_m = fixes.ele_m.empty() ? NAN : fixes.ele_m[to.index] - fixes.ele_m[from.index];
    align_readings(fixes, from.index, to.index, step);
    step.speed_mps = best_speed_mps(step);
  }
  return steps;
}

}  // namespace trodden::modes
