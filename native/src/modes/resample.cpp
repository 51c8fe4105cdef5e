#include <algorithm>
#include <array>

#include "trodden/modes.hpp"

namespace trodden::modes {
namespace {

// Short enough to show a car pulling away, and to keep every fix of a phone that logs each 5 s.
constexpr double kShortestStepS = 4;
// A step lasts this long for each metre of accuracy, which bounds the error of its speed.
constexpr double kStepSPerM = 0.3;
// Worse than this, a fix comes from a cell tower or is the last position repeated.
constexpr double kCoarseM = 150;
// No receiver in a pocket does better, whatever it claims.
constexpr double kBestAccuracyM = 3;
// For fixes that state none, and are too far apart to show their scatter.
constexpr double kUsualAccuracyM = 15;
// Stated accuracy is mostly error that two neighbouring fixes share. About this much is not.
constexpr double kUnsharedError = 0.35;
// The phone's guess says nothing about the time long after the fix that carried it.
constexpr double kPhoneHoldS = 120;
// Nothing on the ground goes out and comes straight back at this speed.
constexpr double kSpikeMps = 3;

struct Kept {
  size_t index;
  Geocentric place;
  double time_s, accuracy_m;
};

double reading(std::span<const double> channel, size_t i) {
  return channel.empty() || channel[i] < 0 || std::isinf(channel[i]) ? NAN : channel[i];
}

// The accuracy of fixes that state none, from how far each lies off the line between the fixes a
// step before and after it. The lower quartile leaves out real turns and braking.
double scatter_m(const Fixes& fixes) {
  constexpr size_t kMostProbes = 200;
  const auto& time = fixes.time_s;
  std::vector<double> offsets;
  for (size_t i = 1; i + 1 < time.size(); i += 1 + time.size() / kMostProbes) {
    const auto earlier = std::ranges::upper_bound(time, time[i] - kShortestStepS);
    const auto later = std::ranges::lower_bound(time, time[i] + kShortestStepS);
    if (earlier == time.begin() || later == time.end()) continue;
    const auto before = earlier - time.begin() - 1, after = later - time.begin();
    const double span_s = time[after] - time[before];
    if (span_s <= 0 || span_s > 6 * kShortestStepS) continue;
    const Plane plane(fixes.places[i]);
    const double share = (time[i] - time[before]) / span_s;
    offsets.push_back(norm(plane.to_xy(fixes.places[before]) * (1 - share) +
                           plane.to_xy(fixes.places[after]) * share));
  }
  if (offsets.empty()) return kUsualAccuracyM;
  const auto quartile = offsets.begin() + std::ssize(offsets) / 4;
  std::ranges::nth_element(offsets, quartile);
  return std::min(*quartile * 1.5 / kUnsharedError, kCoarseM);
}

bool is_spike(const Kept& before, const Kept& fix, const Kept& after) {
  const double out_m = distance_m(before.place, fix.place);
  const double back_m = distance_m(fix.place, after.place);
  const double span_s = after.time_s - before.time_s;
  return span_s < 2 * kGapS && out_m + back_m > kSpikeMps * span_s &&
         out_m + back_m > 3 * distance_m(before.place, after.place);
}

std::vector<Kept> thin(const Fixes& fixes) {
  const double unstated_m = scatter_m(fixes);
  std::vector<Kept> kept;
  kept.reserve(fixes.places.size());
  for (size_t i = 0; i < fixes.places.size(); ++i) {
    const double stated_m = reading(fixes.accuracy_m, i);
    const double accuracy_m = std::max(stated_m > 0 ? stated_m : unstated_m, kBestAccuracyM);
    const double wait_s = std::max(kShortestStepS, kStepSPerM * accuracy_m);
    if (!kept.empty() && fixes.time_s[i] - kept.back().time_s < wait_s) continue;
    const Kept fix{i, geocentric(fixes.places[i]), fixes.time_s[i], accuracy_m};
    // A coarse fix tells only that the phone has gone far beyond its error.
    if (accuracy_m > kCoarseM && !kept.empty() &&
        distance_m(kept.back().place, fix.place) < 3 * accuracy_m) {
      continue;
    }
    if (kept.size() > 1 && is_spike(kept[kept.size() - 2], kept.back(), fix)) kept.pop_back();
    kept.push_back(fix);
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

double turn_rad(const Kept& a, const Kept& b, const Kept& c) {
  const double ab = distance_m(a.place, b.place), bc = distance_m(b.place, c.place);
  const double ac = distance_m(a.place, c.place);
  if (std::min(ab, bc) < 2 * std::max({a.accuracy_m, b.accuracy_m, c.accuracy_m})) return NAN;
  return std::acos(std::clamp((ac * ac - ab * ab - bc * bc) / (2 * ab * bc), -1.0, 1.0));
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
    step.distance_m = distance_m(from.place, to.place);
    step.noise_m = kUnsharedError * std::max(from.accuracy_m, to.accuracy_m);
    step.turn_rad = i > 1 ? turn_rad(kept[i - 2], from, to) : NAN;
    align_readings(fixes, from.index, to.index, step);
    step.speed_mps = best_speed_mps(step);
  }
  return steps;
}

}  // namespace trodden::modes
