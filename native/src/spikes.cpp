#include "trodden/spikes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace trodden {
namespace {

// A leap is a step longer than ordinary noise, faster than a cyclist, and several times as fast as
// the steps around it.
constexpr double kLeapM = 50;
constexpr double kLeapMps = 25;
constexpr double kLeapRatio = 4;
constexpr int64_t kNeighbours = 10;
// A receiver that is wrong for longer than this has moved, for all that one track can tell.
constexpr int64_t kMaxSpikeFixes = 10;
// A leap at either end has no way back to give it away, so it must be faster than any train.
constexpr double kEndLeapMps = 150;
// No degree of latitude or longitude is longer.
constexpr double kLongestDegreeM = 111'700;

// Step i leads from fix i to the next.
struct Steps {
  std::span<const LonLat> places;
  std::span<const double> time_s;

  int64_t count() const { return std::ssize(places) - 1; }
  double apart_m(int64_t a, int64_t b) const {
    return distance_m(geocentric(places[a]), geocentric(places[b]));
  }
  double length_m(int64_t step) const { return apart_m(step, step + 1); }
  double duration_s(int64_t step) const { return time_s[step + 1] - time_s[step]; }
  double speed_mps(int64_t step) const { return length_m(step) / std::max(duration_s(step), 1e-3); }

  // The degrees alone rule out nearly every step, with no trigonometry.
  bool is_long_and_fast(int64_t step) const {
    const LonLat from = places[step], to = places[step + 1];
    const double degrees = std::abs(to.lon - from.lon) + std::abs(to.lat - from.lat);
    const double least_m = std::max(kLeapM, kLeapMps * duration_s(step));
    return degrees * kLongestDegreeM > least_m && length_m(step) > least_m;
  }
};

// The lower quartile about a step, since a burst of spikes may take up half of the window. The
// track is mirrored at its ends.
double usual_mps(std::span<const double> speeds_mps, int64_t step) {
  const int64_t period = std::max<int64_t>(1, 2 * (std::ssize(speeds_mps) - 1));
  std::array<double, 2 * kNeighbours + 1> around;
  for (int64_t i = 0; i < std::ssize(around); ++i) {
    const int64_t at = std::abs(step + i - kNeighbours) % period;
    around[i] = speeds_mps[std::min(at, period - at)];
  }
  std::ranges::nth_element(around, around.begin() + kNeighbours / 2);
  return around[kNeighbours / 2];
}

std::vector<int64_t> leaps_of(const Steps& steps) {
  std::vector<int64_t> leaps;
  for (int64_t step = 0; step < steps.count(); ++step) {
    if (steps.is_long_and_fast(step)) leaps.push_back(step);
  }
  if (leaps.empty()) return leaps;
  std::vector<double> speeds_mps(steps.count());
  int64_t measured = 0;
  std::erase_if(leaps, [&](int64_t step) {
    measured = std::max(measured, step - kNeighbours);
    for (; measured < std::min(steps.count(), step + kNeighbours + 1); ++measured) {
      speeds_mps[measured] = steps.speed_mps(measured);
    }
    return speeds_mps[step] <= kLeapRatio * usual_mps(speeds_mps, step);
  });
  return leaps;
}

// The first of the later leaps that lands near where `out` took off, or -1.
int64_t way_back(const Steps& steps, int64_t out, std::span<const int64_t> later) {
  for (const int64_t back : later) {
    if (back - out > kMaxSpikeFixes) break;
    const double leap_m = std::min(steps.length_m(out), steps.length_m(back));
    if (steps.apart_m(out, back + 1) < leap_m) return back;
  }
  return -1;
}

}  // namespace

std::vector<int64_t> spikes(std::span<const LonLat> places, std::span<const double> time_s) {
  const Steps steps{places, time_s};
  const std::vector<int64_t> leaps = leaps_of(steps);
  std::vector<int64_t> found;
  const auto mark = [&](int64_t first, int64_t last) {
    for (int64_t fix = first; fix <= last; ++fix) found.push_back(fix);
  };
  int64_t settled = -1;
  for (size_t i = 0; i < leaps.size(); ++i) {
    const int64_t out = leaps[i], before = out + 1, after = steps.count() - out;
    if (out <= settled) continue;
    if (const int64_t back = way_back(steps, out, std::span(leaps).subspan(i + 1)); back >= 0) {
      mark(out + 1, back);
      settled = back;
    } else if (std::min(before, after) <= kMaxSpikeFixes && steps.speed_mps(out) > kEndLeapMps) {
      if (3 * before < after) mark(0, out);
      if (3 * after < before) mark(out + 1, steps.count());
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace trodden
