#include "trodden/drivers/tally.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "../clones.hpp"

namespace trodden::drivers {
namespace {

// 252 km/h, where most fast cars are governed.
constexpr double kFastestMps = 70.0;

// A brisk start or stop is over in about this long.
constexpr double kSparseStepS = 6.0;

// About 0.3 g, or 7 mph a second: where telematics usually draws the line.
constexpr double kHardMps2 = 3.0;
// Hard steps that are this close are one manoeuvre.
constexpr double kSameEventS = 2.0;
// With its stronger neighbouring step, and with both, an event changes the speed by this much. A
// spike that is too small to be dropped does not.
constexpr double kLeastChangeMps = 4.5;

// No running engine is slower.
constexpr double kRunningRpm = 300.0;
// In one gear, rounding and lag move the ratio by less than this from one reading to the next.
constexpr double kSteadyChange = 0.03;
// Neighbouring gears are further apart than this, as a logarithm.
constexpr double kLeastShift = 0.12;
// A longer pause between two steady ratios is coasting, and no shift.
constexpr double kLongestShiftS = 4.0;

// Joins hard steps, given in order, into events.
std::vector<Event> events_of(const Signal& signal, std::span<const size_t> hard) {
  const auto time_s = signal.time_s.values(), speed = signal.speed_mps.values();
  const auto& a = signal.acceleration_mps2;
  std::vector<Event> events;
  for (size_t next = 0; next < hard.size();) {
    const size_t first = hard[next];
    size_t end = first + 1;
    double peak = a[first];
    while (++next < hard.size() && a[hard[next]] * peak > 0 &&
           time_s[hard[next]] - time_s[end] <= kSameEventS) {
      if (std::abs(a[hard[next]]) > std::abs(peak)) peak = a[hard[next]];
      end = hard[next] + 1;
    }
    const size_t before = first > 0 && !std::isnan(a[first - 1]) ? first - 1 : first;
    const size_t after = end < a.size() && !std::isnan(a[end]) ? end + 1 : end;
    const auto lasts = [&](size_t from, size_t to) {
      return (speed[to] - speed[from]) * std::copysign(1.0, peak) >= kLeastChangeMps;
    };
    if (!lasts(before, after) || !(lasts(before, end) || lasts(first, after))) continue;
    events.push_back({time_s[first], time_s[end] - time_s[first], peak, speed[first], speed[end]});
  }
  return events;
}

// Steps are classed a block at a time, in loops without branches that the compiler vectorises.
// Only the additions to the bins are made one by one.
constexpr size_t kBlock = 256;
template <class T>
using Block = std::array<T, kBlock>;

// A run of at most kBlock steps of a signal.
struct Steps {
  Steps(const Signal& signal, size_t first)
      : count(std::min(kBlock, signal.acceleration_mps2.size() - first)),
        time_s(&signal.time_s.values()[first]),
        speed(&signal.speed_mps.values()[first]),
        acceleration(&signal.acceleration_mps2[first]) {}

  double duration_s(size_t i) const { return time_s[i + 1] - time_s[i]; }
  double mean_mps(size_t i) const { return (speed[i] + speed[i + 1]) / 2; }
  double gain_mps(size_t i) const { return speed[i + 1] - speed[i]; }
  bool counts(size_t i) const {
    const bool known = !std::isnan(acceleration[i]), possible = mean_mps(i) <= kFastestMps;
    return known & possible;
  }

  size_t count;
  const double *time_s, *speed, *acceleration;
};

// The natural logarithm of a positive number to 1e-6, by the series of artanh, which vectorises.
float logarithm(float value) {
  const auto bits = std::bit_cast<int32_t>(value);
  const auto mantissa = std::bit_cast<float>((bits & 0x007fffff) | 0x3f800000);
  const float z = (mantissa - 1) / (mantissa + 1), z2 = z * z;
  const float series = 1 + z2 * (1.f / 3 + z2 * (1.f / 5 + z2 * (1.f / 7 + z2 * (1.f / 9))));
  return static_cast<float>((bits >> 23) - 127) * std::numbers::ln2_v<float> + 2 * z * series;
}

// The last step with a steady ratio, from which the next shift starts.
struct InGear {
  double until_s = -INFINITY, log_ratio = 0, rpm = 0;
};

double& cell(Engine& engine, RatioRow row, int ratio_bin) {
  return engine.by_ratio[row * kLogRatioAxis.bins + ratio_bin];
}

void count_shift(Engine& engine, const InGear& last, double time_s, double log_ratio) {
  if (std::abs(log_ratio - last.log_ratio) < kLeastShift) return;
  if (time_s - last.until_s > kLongestShiftS) return;
  const bool up = log_ratio < last.log_ratio;
  const int bin = kLogRatioAxis.bin(last.log_ratio);
  cell(engine, up ? kUpshifts : kDownshifts, bin) += 1;
  cell(engine, up ? kUpshiftRpm : kDownshiftRpm, bin) += last.rpm;
}

// Adds the steps to the speed × rpm histogram. Gives each one's rpm per m/s if steady, else 1.
Block<float> count_rpm(Engine& engine, const Steps& steps, const double* rpm) {
  Block<int> cells;
  Block<double> running_s;
  Block<float> ratios;
  for (size_t i = 0; i < steps.count; ++i) {
    const double v = steps.mean_mps(i), revs = (rpm[i] + rpm[i + 1]) / 2;
    const bool running = steps.counts(i) & (rpm[i] >= kRunningRpm) & (rpm[i + 1] >= kRunningRpm);
    const double slip = std::abs((rpm[i + 1] - rpm[i]) * v - steps.gain_mps(i) * revs);
    const bool steady = running & (v >= kMovingMps) & (slip < kSteadyChange * v * revs);
    cells[i] = kSpeedAxis.bin(v) * kRpmAxis.bins + kRpmAxis.bin(revs);
    running_s[i] = running ? steps.duration_s(i) : 0;
    ratios[i] = static_cast<float>(steady ? revs / v : 1);
  }
  for (size_t i = 0; i < steps.count; ++i) engine.seconds[cells[i]] += running_s[i];
  return ratios;
}

// Adds the steps to the histogram and the distance. Tells whether any needs a closer look.
bool count_driving(Driving& driving, const Steps& steps) {
  Block<int> cells;
  Block<double> counted_s, covered_m;
  int64_t extremes = 0;
  for (size_t i = 0; i < steps.count; ++i) {
    const double v = steps.mean_mps(i), a = steps.acceleration[i], step_s = steps.duration_s(i);
    cells[i] = kSpeedAxis.bin(v) * kAccelerationAxis.bins + kAccelerationAxis.bin(a);
    counted_s[i] = steps.counts(i) ? step_s : 0;
    covered_m[i] = steps.counts(i) ? v * step_s : 0;
    const bool extreme = (std::abs(a) >= kHardMps2) | (v > kFastestMps) | (step_s > kSparseStepS);
    extremes += extreme ? 1 : 0;
  }
  double distance_m = 0;
  for (size_t i = 0; i < steps.count; ++i) {
    driving.seconds[cells[i]] += counted_s[i];
    distance_m += covered_m[i];
  }
  driving.distance_m += distance_m;
  return extremes > 0;
}

}  // namespace

TRODDEN_ALSO_AVX2 Driving tally_driving(const Signal& signal) {
  Driving driving;
  driving.seconds.resize(kSpeedAxis.bins * kAccelerationAxis.bins);
  std::vector<size_t> hard;
  for (size_t first = 0; first < signal.acceleration_mps2.size(); first += kBlock) {
    const Steps steps(signal, first);
    if (!count_driving(driving, steps)) continue;
    for (size_t i = 0; i < steps.count; ++i) {
      const double a = steps.acceleration[i], step_s = steps.duration_s(i);
      if (std::isnan(a)) continue;
      if (!steps.counts(i)) {
        driving.too_fast_s += step_s;
        continue;
      }
      if (step_s > kSparseStepS) driving.sparse_s += step_s;
      if (std::abs(a) >= kHardMps2) hard.push_back(first + i);
    }
  }
  driving.events = events_of(signal, hard);
  return driving;
}

TRODDEN_ALSO_AVX2 Engine tally_engine(const Signal& signal) {
  Engine engine{std::vector<double>(kSpeedAxis.bins * kRpmAxis.bins),
                std::vector<double>(kRatioRows * kLogRatioAxis.bins)};
  InGear last;
  for (size_t first = 0; first < signal.acceleration_mps2.size(); first += kBlock) {
    const Steps steps(signal, first);
    const double* rpm = &signal.rpm.values()[first];
    Block<float> log_ratios = count_rpm(engine, steps, rpm);
    for (size_t i = 0; i < steps.count; ++i) log_ratios[i] = logarithm(log_ratios[i]);
    for (size_t i = 0; i < steps.count; ++i) {
      const double log_ratio = log_ratios[i];
      if (log_ratio < kLogRatioAxis.low || log_ratio >= kLogRatioAxis.high) continue;
      const int bin = kLogRatioAxis.bin(log_ratio);
      cell(engine, kSteadyS, bin) += steps.duration_s(i);
      cell(engine, kSweepMps, bin) += std::abs(steps.gain_mps(i));
      count_shift(engine, last, steps.time_s[i], log_ratio);
      last = {steps.time_s[i + 1], log_ratio, rpm[i + 1]};
    }
  }
  return engine;
}

}  // namespace trodden::drivers
