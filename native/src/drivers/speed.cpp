#include "trodden/drivers/speed.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "../clones.hpp"

namespace trodden::drivers {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// A step is a gap if it is longer than both of these: a few lost readings are bridged.
constexpr double kBridgedStepS = 3.0;
constexpr double kBridgedUsualSteps = 2.5;
// A whole stop and start can hide in a longer step.
constexpr double kLongestStepS = 30.0;
// Over a shorter step, the rounding of a speed passes for an acceleration.
constexpr double kShortestStepS = 0.5;

// Tyres grip with little more than 1 g.
constexpr double kGripMps2 = 12.0;
// A pedal takes time to press, so an acceleration is seldom this far beyond both neighbours.
constexpr double kJumpMps2 = 2.5;
// In the shortest real stops, the two neighbours together still brake by this share of the peak.
constexpr double kLeastSpill = 0.4;
// Both limits widen by this many standard deviations of the noise.
constexpr double kNoiseAllowance = 4.0;
// Readings between two jumps that are this close are a spike or a dropout.
constexpr double kLongestSpikeS = 6.0;

// Whole km/h make noise of up to this much; such a speedometer is left as it reads.
constexpr double kSpeedometerNoiseMps2 = 0.45;
// The noise that smoothing may leave: under one bin of the histogram.
constexpr double kResidualNoiseMps2 = 0.2;
// More would flatten an ordinary stop.
constexpr double kMostSmoothingPasses = 10;

// Enough for a median within a few percent of its spread.
constexpr size_t kMedianSamples = 64;

// The upper median of value(i) over evenly spread i below count, NaNs apart; 0 if there are none.
template <class Value>
double sampled_median(size_t count, Value value) {
  std::vector<double> sample;
  sample.reserve(2 * kMedianSamples);
  for (size_t i = 0; i < count; i += std::max<size_t>(1, count / kMedianSamples)) {
    if (const double found = value(i); !std::isnan(found)) sample.push_back(found);
  }
  if (sample.empty()) return 0;
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return *middle;
}

size_t step_count(std::span<const double> time_s) { return std::max<size_t>(time_s.size(), 1) - 1; }

double usual_step_s(std::span<const double> time_s) {
  return sampled_median(step_count(time_s), [&](size_t i) { return time_s[i + 1] - time_s[i]; });
}

double gap_s(double usual_s) {
  return std::clamp(kBridgedUsualSteps * usual_s, kBridgedStepS, kLongestStepS);
}

// The end of the run of readings that round to the same second of the trip as the first of them.
size_t end_of_second(std::span<const double> time_s, size_t first) {
  size_t end = first + 1;
  if (end == time_s.size() || time_s[end] - time_s[first] >= 1) return end;
  const double limit_s = std::floor(time_s[first] - time_s[0] + 0.5) + 0.5;
  while (end < time_s.size() && time_s[end] - time_s[0] < limit_s) ++end;
  return end;
}

bool is_reading(double value) {
  return (value >= 0) & (value <= std::numeric_limits<double>::max());
}

// Whether there is nothing to average or to leave out, as in most recordings.
TRODDEN_ALSO_AVX2 bool is_plain(std::span<const double> time_s, std::span<const double> speed_mps) {
  int64_t faults = 0;
  for (size_t i = 1; i < time_s.size(); ++i) {
    const bool soon = time_s[i] - time_s[i - 1] < 1, missing = !is_reading(speed_mps[i]);
    faults += soon | missing;
  }
  return faults == 0 && (speed_mps.empty() || is_reading(speed_mps[0]));
}

// Loggers ask for one value at a time, so a row with a speed may have no rpm.
Readings with_short_holes_filled(std::span<const double> time_s, std::span<const double> rpm) {
  Readings filled(rpm);
  const auto is_hole = [](double value) { return std::isnan(value); };
  for (auto hole = std::ranges::find_if(rpm, is_hole); hole != rpm.end();) {
    const auto resumed = std::find_if_not(hole, rpm.end(), is_hole);
    const size_t first = hole - rpm.begin(), end = resumed - rpm.begin();
    const double span_s = first > 0 && end < rpm.size() ? time_s[end] - time_s[first - 1] : 0;
    if (span_s > 0 && span_s <= kBridgedStepS) {
      for (size_t i = first; i < end; ++i) {
        filled.own()[i] =
            std::lerp(rpm[first - 1], rpm[end], (time_s[i] - time_s[first - 1]) / span_s);
      }
    }
    hole = std::find_if(resumed, rpm.end(), is_hole);
  }
  return filled;
}

Signal mean_of_each_second(std::span<const double> time_s, std::span<const double> speed_mps,
                           Readings engine) {
  if (is_plain(time_s, speed_mps)) {
    return {Readings(time_s), Readings(speed_mps), std::move(engine), {}};
  }
  const auto rpm = engine.values();
  Signal signal;
  for (size_t first = 0, end; first < time_s.size(); first = end) {
    end = end_of_second(time_s, first);
    double speeds = 0, speed_sum = 0, delay_sum = 0, rpms = 0, rpm_sum = 0;
    for (size_t i = first; i < end; ++i) {
      if (is_reading(speed_mps[i])) {
        ++speeds, speed_sum += speed_mps[i], delay_sum += time_s[i] - time_s[first];
      }
      if (!rpm.empty() && is_reading(rpm[i])) ++rpms, rpm_sum += rpm[i];
    }
    if (speeds == 0) continue;
    signal.time_s.own().push_back(time_s[first] + delay_sum / speeds);
    signal.speed_mps.own().push_back(speed_sum / speeds);
    if (!rpm.empty()) signal.rpm.own().push_back(rpms > 0 ? rpm_sum / rpms : kMissing);
  }
  return signal;
}

TRODDEN_ALSO_AVX2 void differentiate(Signal& signal, double gap_s) {
  const auto time_s = signal.time_s.values(), speed = signal.speed_mps.values();
  auto& acceleration = signal.acceleration_mps2;
  acceleration.resize(step_count(time_s));
  for (size_t i = 0; i < acceleration.size(); ++i) {
    const double step_s = time_s[i + 1] - time_s[i];
    const bool counts = (step_s >= kShortestStepS) & (step_s <= gap_s);
    acceleration[i] = (speed[i + 1] - speed[i]) / step_s + (counts ? 0 : kMissing);
  }
}

// The standard deviation of the accelerations' noise while moving. Driving is smooth and nearly
// vanishes from their second difference, in which white noise on the speeds has 10 times its
// variance.
double noise_mps2(const Signal& signal) {
  const auto& a = signal.acceleration_mps2;
  const auto speed = signal.speed_mps.values();
  const double median = sampled_median(std::max<size_t>(a.size(), 2) - 2, [&](size_t i) {
    return speed[i + 1] > 0 ? std::abs(a[i] - 2 * a[i + 1] + a[i + 2]) : kMissing;
  });
  return median / (0.6745 * std::sqrt(10.0));
}

struct Jump {
  size_t step;
  // An emergency stop can be over in two seconds, but it spills into the neighbouring steps.
  bool could_be_real;
};

// The steps that no car can make, or that stand out. A missing neighbour counts as steady.
std::vector<Jump> find_jumps(std::span<const double> a, double noise_mps2) {
  const double allowance = kNoiseAllowance * noise_mps2;
  const auto known = [&](size_t i) { return i < a.size() && !std::isnan(a[i]) ? a[i] : 0.0; };
  std::vector<Jump> jumps;
  for (size_t i = 0; i < a.size(); ++i) {
    if (!(std::abs(a[i]) > kJumpMps2)) continue;
    const double before = known(i - 1), after = known(i + 1);
    const double beyond = std::max(a[i] - std::max(before, after), std::min(before, after) - a[i]);
    const bool possible = std::abs(a[i]) <= kGripMps2 + allowance;
    if (beyond > kJumpMps2 + allowance || !possible) {
      jumps.push_back({i, possible && a[i] < 0 && before + after <= kLeastSpill * a[i]});
    }
  }
  return jumps;
}

void drop_spikes(Signal& signal, double noise_mps2) {
  const auto jumps = find_jumps(signal.acceleration_mps2, noise_mps2);
  const auto time_s = signal.time_s.values();
  const auto steps = signal.acceleration_mps2.begin();
  for (size_t j = 0; j < jumps.size(); ++j) {
    const size_t step = jumps[j].step;
    if (!jumps[j].could_be_real) steps[step] = kMissing;
    if (j > 0 && time_s[step] - time_s[jumps[j - 1].step] <= kLongestSpikeS) {
      std::fill(steps + jumps[j - 1].step, steps + step + 1, kMissing);
    }
  }
}

// Each pass of (1/4, 1/2, 1/4) adds 1/2 to the variance w² of a Gaussian, which scales the
// accelerations' noise by 0.266 / w^1.5. Nothing flows across a step that does not count.
void smooth(Signal& signal, double noise_mps2) {
  const auto time_s = signal.time_s.values();
  auto &speed = signal.speed_mps.own(), &acceleration = signal.acceleration_mps2;
  const double width = std::pow(0.266 * noise_mps2 / kResidualNoiseMps2, 2.0 / 3);
  const double passes = std::min(std::ceil(2 * width * width), kMostSmoothingPasses);
  for (int pass = 0; pass < passes; ++pass) {
    double outflow = 0;
    for (size_t i = 0; i < acceleration.size(); ++i) {
      const double inflow = std::isnan(acceleration[i]) ? 0 : (speed[i + 1] - speed[i]) / 4;
      speed[i] += inflow - outflow;
      outflow = inflow;
    }
    speed.back() -= outflow;
  }
  for (size_t i = 0; i < acceleration.size(); ++i) {
    if (std::isnan(acceleration[i])) continue;
    acceleration[i] = (speed[i + 1] - speed[i]) / (time_s[i + 1] - time_s[i]);
  }
}

Signal cleaned(Signal signal, double tolerated_noise_mps2) {
  const double usual_s = usual_step_s(signal.time_s.values());
  differentiate(signal, gap_s(usual_s));
  // Between sparse readings, what looks like noise is driving.
  const double noise = usual_s <= kBridgedStepS ? noise_mps2(signal) : 0;
  const bool noisy = noise > tolerated_noise_mps2;
  drop_spikes(signal, noisy ? noise : 0);
  if (noisy) smooth(signal, noise);
  return signal;
}

}  // namespace

Signal clean_speeds(std::span<const double> time_s, std::span<const double> speed_mps,
                    std::span<const double> rpm) {
  return cleaned(mean_of_each_second(time_s, speed_mps, with_short_holes_filled(time_s, rpm)),
                 kSpeedometerNoiseMps2);
}

Signal clean_positions(std::span<const double> time_s, std::span<const LonLat> places) {
  std::vector<double> kept_s;
  std::vector<LonLat> kept;
  for (size_t i = 0; i < time_s.size(); i = end_of_second(time_s, i)) {
    if (!kept_s.empty() && time_s[i] - kept_s.back() < kShortestStepS) continue;
    kept_s.push_back(time_s[i]);
    kept.push_back(places[i]);
  }
  const double longest_s = gap_s(usual_step_s(kept_s));
  const auto chords_m = steps_m(kept);
  Signal signal;
  for (size_t i = 0; i < chords_m.size(); ++i) {
    const double step_s = kept_s[i + 1] - kept_s[i];
    if (step_s > longest_s) continue;
    signal.time_s.own().push_back(kept_s[i] + step_s / 2);
    signal.speed_mps.own().push_back(chords_m[i] / step_s);
  }
  return cleaned(std::move(signal), kResidualNoiseMps2);
}

}  // namespace trodden::drivers
