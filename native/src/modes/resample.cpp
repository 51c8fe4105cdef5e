#include <algorithm>
#include <array>

#include "trodden/modes.hpp"
#include "trodden/recordings.hpp"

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
// No engine runs more slowly, and nobody pedals faster.
constexpr double kIdlingRpm = 300;
constexpr double kAutomotive = 5;

struct Kept {
  size_t row;
  double time_s, error_m;
};

double reading(std::span<const double> channel, size_t i) {
  return channel.empty() || channel[i] < 0 || std::isinf(channel[i]) ? NAN : channel[i];
}

std::vector<Kept> thin(const Fixes& fixes, const RealFixes& real) {
  std::vector<Kept> kept;
  kept.reserve(real.kept.size());
  for (size_t row = 0; row < real.kept.size(); ++row) {
    // What a phone states follows a change of its source of fixes, which the scatter lags.
    const double stated_m =
        recordings::Parameters{}.unshared_error * reading(fixes.accuracy_m, real.kept[row]);
    const double error_m = std::max(stated_m > 0 ? stated_m : real.error_m[row], kLeastErrorM);
    const double time_s = fixes.time_s[real.kept[row]];
    const double wait_s = std::max(kShortestStepS, kStepSPerM * error_m);
    if (!kept.empty() && time_s - kept.back().time_s < wait_s) {
      // The last step is stretched to the last fix, so that the legs add up to the track.
      if (row + 1 < real.kept.size()) continue;
      kept.pop_back();
      if (kept.empty()) break;
    }
    kept.push_back({row, time_s, error_m});
  }
  if (kept.size() == 1) kept.clear();
  return kept;
}

// Spreads the readings of every fix of a step, kept or not, over the time that each one holds.
void align_readings(const Fixes& fixes, std::span<const int64_t> indices, Step& step) {
  std::array<double, 6> phone_s{};
  double sensed_m = 0, sensed_s = 0;
  for (size_t k = 1; k < indices.size(); ++k) {
    const size_t i = indices[k - 1], next = indices[k];
    const double held_s = fixes.time_s[next] - fixes.time_s[i];
    // Whoever can read the running engine is aboard, however slow the queue.
    const bool engine_runs = reading(fixes.rpm, i) > kIdlingRpm;
    const double activity = engine_runs ? kAutomotive : reading(fixes.phone_activity, i);
    step.fixes += 1;
    step.engine_fixes += engine_runs;
    if (activity < phone_s.size()) {
      phone_s[static_cast<size_t>(activity)] += std::min(held_s, kPhoneHoldS);
    }
    const double speed = (reading(fixes.speed_mps, i) + reading(fixes.speed_mps, next)) / 2;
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

Timeline resample(const Fixes& fixes, const RealFixes& real) {
  const auto kept = thin(fixes, real);
  Timeline found;
  found.steps.reserve(kept.size());
  Geocentric left{}, reached{};
  for (size_t i = 0; i < kept.size(); ++i, left = reached) {
    const Kept& to = kept[i];
    found.rows.push_back(static_cast<int64_t>(to.row));
    // Smoothing would hide how a vehicle brakes and turns, so only a stay's fixes are moved.
    found.places.push_back(real.staying[to.row] ? real.places[to.row]
                                                : fixes.places[real.kept[to.row]]);
    reached = geocentric(found.places.back());
    if (i == 0) continue;
    const Kept& from = kept[i - 1];
    const auto indices = real.kept.subspan(from.row, to.row - from.row + 1);
    Step& step = found.steps.emplace_back();
    step.from = left;
    step.to = reached;
    step.duration_s = to.time_s - from.time_s;
    // A pause or a leap is no travel.
    const bool broken = std::ranges::any_of(real.steps.subspan(from.row, to.row - from.row),
                                            [](uint8_t kind) { return kind >= recordings::pause; });
    step.distance_m = broken ? 0 : distance_m(left, reached);
    step.staying = step.distance_m == 0 && real.staying[from.row] && real.staying[to.row];
    step.noise_m = std::max(from.error_m, to.error_m);
    step.rise_m =
        fixes.ele_m.empty() ? NAN : fixes.ele_m[indices.back()] - fixes.ele_m[indices.front()];
    align_readings(fixes, indices, step);
    step.speed_mps = best_speed_mps(step);
  }
  return found;
}

}  // namespace trodden::modes
