#include "dynamics.hpp"

namespace trodden::modes {
namespace {

// A top value is the one exceeded for a tenth of the time, so that no stray fix sets it.
constexpr double kTopQuantile = 0.9;
// Changes are taken between spans of about ten seconds. Most devices record that often, so they
// agree, and a few metres of noise are small beside the change.
constexpr double kSpanS = 9.5;
// Longer spans average a change of speed, or a corner, away.
constexpr double kLongestSpanS = 70;
// A street corner. Rails do not bend so.
constexpr double kCornerRad = 0.7;
// A span must be this many times its error for its heading to show.
constexpr double kHeadingErrors = 5;
// Elevations are noisier than positions, so a slope is taken over this much at least.
constexpr double kSlopeS = 30;
constexpr double kSlopeM = 100;
constexpr double kFewestSlopes = 8;
// Grades that differ by less than this tell nothing of who is on them.
constexpr double kLevelGrade = 0.01;

// Some steps in a row.
struct Span {
  Geocentric first{}, last{};
  double duration_s = 0, distance_m = 0, noise_m = 0, rise_m = 0;

  void add(const Step& step) {
    if (duration_s == 0) first = step.from;
    last = step.to;
    duration_s += step.duration_s;
    distance_m += step.speed_mps * step.duration_s;
    noise_m = std::max(noise_m, step.noise_m);
    rise_m += step.rise_m;
  }
  double speed_mps() const { return distance_m / duration_s; }
};

std::vector<Span> spans_of(std::span<const Step> steps) {
  std::vector<Span> spans;
  spans.reserve(steps.size());
  for (const Step& step : steps) {
    if (spans.empty() || spans.back().duration_s >= kSpanS) spans.emplace_back();
    spans.back().add(step);
  }
  return spans;
}

void measure_speeds(std::span<const Step> steps, Measures& out) {
  Spread best(steps.size()), sensed(steps.size());
  for (const Step& step : steps) {
    if (step.speed_mps < kStandingMps) continue;
    best.add(step.speed_mps, step.duration_s);
    if (step.sensed_mps >= kStandingMps) sensed.add(step.sensed_mps, step.duration_s);
  }
  const bool moved = best.total() > 0, is_sensed = sensed.total() > best.total() / 3;
  out.slow_mps = moved ? best.quantile(1 - kTopQuantile) : 0;
  out.cruise_mps = moved ? best.quantile(0.5) : 0;
  out.top_mps = moved ? best.quantile(kTopQuantile) : 0;
  out.sensed_cruise_mps = is_sensed ? sensed.quantile(0.5) : NAN;
  out.sensed_top_mps = is_sensed ? sensed.quantile(kTopQuantile) : NAN;
}

// NaN where noise hides a heading.
double turn_rad(const Span& from, const Span& to) {
  const double back_m = distance_m(from.first, from.last), ahead_m = distance_m(to.first, to.last);
  const double across_m = distance_m(from.first, to.last);
  if (std::min(back_m, ahead_m) < kHeadingErrors * std::max(from.noise_m, to.noise_m)) return NAN;
  const double cosine =
      (across_m * across_m - back_m * back_m - ahead_m * ahead_m) / (2 * back_m * ahead_m);
  return std::acos(std::clamp(cosine, -1.0, 1.0));
}

void measure_changes(std::span<const Step> steps, Measures& out) {
  const auto spans = spans_of(steps);
  const size_t most = spans.size();
  Spread acceleration(most), unsteadiness(most), power(most), bend(most), cornering(most),
      lasting(most);
  double corners = 0, seen_m = 0, moving_s = 0;
  for (size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].speed_mps() >= kStandingMps) moving_s += spans[i].duration_s;
    if (i == 0) continue;
    const Span &from = spans[i - 1], &to = spans[i];
    const double speed = (from.speed_mps() + to.speed_mps()) / 2;
    if (speed < kStandingMps || std::max(from.duration_s, to.duration_s) > kLongestSpanS) continue;
    const double between_s = (from.duration_s + to.duration_s) / 2;
    const double gain_mps = to.speed_mps() - from.speed_mps();
    lasting.add(between_s, between_s);
    acceleration.add(std::abs(gain_mps) / between_s, between_s);
    unsteadiness.add(std::abs(gain_mps) / speed, between_s);
    if (gain_mps >= 0) power.add(speed * gain_mps / between_s, between_s);
    if (const double turn = turn_rad(from, to); !std::isnan(turn)) {
      bend.add(1000 * turn / (speed * between_s), between_s);
      cornering.add(speed * turn / between_s, between_s);
      corners += turn > kCornerRad;
      seen_m += speed * between_s;
    }
  }
  // A measure of a small part of the way would not stand for the whole.
  const double known = acceleration.total() > moving_s / 4 ? 1 : NAN;
  const double turns_known = bend.total() > moving_s / 4 ? 1 : NAN;
  out.span_s = known * lasting.quantile(0.5);
  out.acceleration_mps2 = known * acceleration.quantile(kTopQuantile);
  out.unsteadiness = known * unsteadiness.quantile(0.5);
  out.power_w_per_kg = known * power.quantile(kTopQuantile);
  out.bend_rad_per_km = turns_known * bend.quantile(0.5);
  out.cornering_mps2 = turns_known * cornering.quantile(kTopQuantile);
  out.corners_per_km = turns_known * 1000 * corners / seen_m;
}

void measure_slopes(std::span<const Step> steps, Measures& out) {
  Spread climb(steps.size());
  Span span;
  // Sums for the correlation of the grade, x, with the logarithm of the speed, y.
  double count = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (const Step& step : steps) {
    if (step.speed_mps < kStandingMps || step.duration_s > kGapS) continue;
    span.add(step);
    if (span.duration_s < kSlopeS || span.distance_m < kSlopeM) continue;
    if (std::isfinite(span.rise_m)) {
      const double grade = span.rise_m / span.distance_m, pace = std::log(span.speed_mps());
      climb.add(std::max(0.0, span.rise_m / span.duration_s), span.duration_s);
      ++count;
      x += grade, y += pace, xx += grade * grade, yy += pace * pace, xy += grade * pace;
    }
    span = {};
  }
  const double grades = xx / count - x * x / (count * count);
  const double paces = yy / count - y * y / (count * count);
  const bool is_hilly = count >= kFewestSlopes && grades > kLevelGrade * kLevelGrade;
  const double together = xy / count - x * y / (count * count);
  out.climb_mps = is_hilly ? climb.quantile(kTopQuantile) : NAN;
  out.slope_response = is_hilly && paces > 1e-9 ? together / std::sqrt(grades * paces) : NAN;
}

}  // namespace

void measure_dynamics(std::span<const Step> steps, Measures& out) {
  measure_speeds(steps, out);
  measure_changes(steps, out);
  measure_slopes(steps, out);
}

}  // namespace trodden::modes
