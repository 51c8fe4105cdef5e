#include <array>

#include "samples.hpp"

namespace trodden::recordings {
namespace {

// A receiver that is wrong for longer than this has moved, for all that one track can tell.
constexpr size_t kMaxSpikeFixes = 60;
// At an end nothing shows a return, so fewer fixes are doubted.
constexpr size_t kMaxEndFixes = 10;
// Faster than an airliner with the wind behind it. No neighbour vouches for such a pace.
constexpr double kFastestMps = 400;

double apart_m(const Sample& a, const Sample& b) { return norm(b.place - a.place); }

// The speed that the track around a step vouches for: that of the step before or after in the same
// direction, or the steady pace. That is measured over two steps at a time, in which fixes that
// flip between two places get nowhere, and is a low quantile, since spikes may spoil half of them.
double pace_mps(const Samples& samples, size_t from, size_t to) {
  const Vector step = samples[to].place - samples[from].place;
  const auto along_mps = [&](size_t i) {
    const Sample &a = samples[i], &b = samples[i + 1];
    return dot(b.place - a.place, step) / (norm(step) * duration_s(a, b));
  };
  double pace = 0;
  if (from > 0) pace = std::max(pace, along_mps(from - 1));
  if (to + 1 < samples.size()) pace = std::max(pace, along_mps(to));

  std::array<double, 2 * kNeighbours> speeds_mps;
  size_t count = 0;
  const auto measure = [&](size_t i) {
    const Sample &a = samples[i], &b = samples[i + 2];
    speeds_mps[count++] = apart_m(a, b) / duration_s(a, b);
  };
  for (size_t k = 0; k < kNeighbours; ++k) {
    if (from >= k + 2) measure(from - k - 2);
    if (to + k + 2 < samples.size()) measure(to + k);
  }
  if (count > 0) {
    std::nth_element(&speeds_mps[0], &speeds_mps[count / 3], speeds_mps.data() + count);
    pace = std::max(pace, speeds_mps[count / 3]);
  }
  return pace < kFastestMps ? pace : 0;
}

// How many times as long a step is as its errors, the pace and a dash allow; 1 if it is no longer.
double excess(const Samples& samples, size_t from, size_t to, double margin_m, double dash_mps,
              const Parameters& p) {
  const Sample &a = samples[from], &b = samples[to];
  const double length_m = apart_m(a, b), took_s = duration_s(a, b);
  const double reach_m =
      margin_m + a.accuracy_m + b.accuracy_m + std::min(dash_mps, p.top_mps) * took_s;
  if (length_m <= reach_m) return 1;
  // Most long steps only carry on as the one before did, which is quicker to see than the pace.
  if (from > 0 && length_m < kFastestMps * took_s / p.pace_ratio) {
    const Sample& before = samples[from - 1];
    const double on_mps = dot(a.place - before.place, b.place - a.place) / length_m;
    const double carried_m = on_mps / duration_s(before, a) * took_s;
    if (length_m <= reach_m + p.pace_ratio * carried_m && carried_m < kFastestMps * took_s)
      return 1;
  }
  return std::max(1.0, length_m / (reach_m + p.pace_ratio * pace_mps(samples, from, to) * took_s));
}

class Surprise {
 public:
  Surprise(const Samples& samples, bool timed, const Parameters& parameters)
      : samples_(samples), timed_(timed), p_(parameters) {}

  // The logarithm of a step's excess, in fixes. Anything may happen during a pause.
  double operator()(size_t from, size_t to) const {
    if (samples_[from].part != samples_[to].part) return 0;
    const double dash_mps = p_.dash_mps + p_.dash_mps2 * duration_s(samples_[from], samples_[to]);
    const double ratio = excess(samples_, from, to, timed_ ? p_.noise_m : p_.leap_m, dash_mps, p_);
    return ratio > 1 && (timed_ || is_dense(from)) ? p_.surprise_fixes * std::log(ratio) : 0;
  }

 private:
  // Without times, only a track of many short steps shows a spike: a drawn line has long ones too.
  bool is_dense(size_t at) const {
    const size_t first = at - std::min(at, kMaxSpikeFixes / 2);
    const size_t last = std::min(at + kMaxSpikeFixes / 2, samples_.size() - 1);
    size_t long_steps = 0;
    for (size_t i = first; i < last; ++i) {
      long_steps += apart_m(samples_[i], samples_[i + 1]) > p_.leap_m / 2;
    }
    return 10 * long_steps < last - first;
  }

  const Samples& samples_;
  bool timed_;
  const Parameters& p_;
};

void drop(Samples& samples, const std::vector<bool>& dropped) {
  size_t count = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (!dropped[i]) samples[count++] = samples[i];
  }
  samples.resize(count);
}

// A fix adds nothing if it is a mast's, or if a good fix just before or after says much better
// where it was; unless it lies far beyond its error from that fix.
void drop_coarse(Samples& samples, const Parameters& p) {
  const auto is_poor = [&](const Sample& sample) { return sample.accuracy_m > p.leap_m; };
  if (std::ranges::none_of(samples, is_poor)) return;
  std::vector<bool> dropped(samples.size());
  for (const bool backwards : {false, true}) {
    const Sample* good = nullptr;
    for (size_t k = 0; k < samples.size(); ++k) {
      const size_t i = backwards ? samples.size() - 1 - k : k;
      const Sample& sample = samples[i];
      if (good && is_poor(sample) && apart_m(*good, sample) < 3 * sample.accuracy_m) {
        const double known_m =
            good->accuracy_m + p.dash_mps * std::abs(sample.time_s - good->time_s);
        if (sample.accuracy_m > std::min(p.coarse_m, 3 * known_m)) dropped[i] = true;
      }
      if (!dropped[i] && sample.accuracy_m <= p.coarse_m) good = &sample;
    }
  }
  drop(samples, dropped);
}

// The first of the samples up to this one that are all at the same place.
size_t first_copy(const Samples& samples, size_t i) {
  while (i > 0 && apart_m(samples[i - 1], samples[i]) == 0) --i;
  return i;
}

// Whether the samples between two others go out and come back, rather than on their way.
bool is_detour(const Samples& samples, size_t from, size_t to) {
  const double out_m = apart_m(samples[from], samples[from + 1]);
  const double back_m = apart_m(samples[to - 1], samples[to]);
  const double around_m = out_m + apart_m(samples[from + 1], samples[to - 1]) + back_m;
  return around_m - apart_m(samples[from], samples[to]) > std::max(out_m, back_m) / 2;
}

// Drops the detours and ends that leave the least of surprise plus fixes dropped. `total[i]` is the
// surprise of all steps up to sample i. By dynamic programming, `gain[i]` is the most that can be
// saved up to a sample i that is kept, and `run_start[i]` is where the run dropped before it
// begins.
void drop_spikes(Samples& samples, std::span<const double> total, bool timed, const Parameters& p) {
  const Surprise surprise(samples, timed, p);
  const size_t count = samples.size(),
               end_fixes = timed ? std::min(kMaxEndFixes, (count - 1) / 2) : 0;
  const auto leaps_to = [&](size_t i) {
    return total[i] > total[i - 1] && is_leap(samples, first_copy(samples, i - 1), i, p);
  };
  std::vector<double> gain(count);
  std::vector<size_t> run_start(count);
  for (size_t to = 1; to < count; ++to) {
    gain[to] = gain[to - 1];
    run_start[to] = to;
    const auto offer = [&](double saved, size_t start) {
      if (saved <= gain[to]) return;
      gain[to] = saved;
      run_start[to] = start;
    };
    if (to <= end_fixes && leaps_to(to)) offer(total[to] - to, 0);
    const size_t earliest = to - std::min(to, kMaxSpikeFixes + 1);
    if (total[to] == total[earliest]) continue;
    for (size_t from = to - 1; from-- > earliest;) {
      const double most = gain[from] + total[to] - total[from] - (to - from - 1);
      const bool abrupt = total[from + 1] > total[from] || total[to] > total[to - 1];
      if (abrupt && most > gain[to] && is_detour(samples, from, to)) {
        offer(most - surprise(from, to), from + 1);
      }
    }
  }
  size_t end = count;
  double most = gain.back();
  for (size_t first = count - end_fixes; first < count; ++first) {
    const double saved = gain[first - 1] + total.back() - total[first - 1] - (count - first);
    if (saved > most && leaps_to(first)) most = saved, end = first;
  }
  std::vector<bool> dropped(count, true);
  for (; end > 0; end = run_start[end - 1]) dropped[end - 1] = false;
  drop(samples, dropped);
}

// A receiver without a signal repeats its last fix, and then jumps to where it has got to.
void drop_frozen(Samples& samples, const Parameters& p) {
  const Surprise surprise(samples, true, p);
  std::vector<bool> dropped(samples.size());
  for (size_t to = 2; to < samples.size(); ++to) {
    if (apart_m(samples[to - 2], samples[to - 1]) > 0 || surprise(to - 1, to) == 0) continue;
    const size_t first = first_copy(samples, to - 1);
    if (is_leap(samples, first, to, p)) continue;
    std::fill(dropped.begin() + first + 1, dropped.begin() + to, true);
  }
  drop(samples, dropped);
}

}  // namespace

bool is_leap(const Samples& samples, size_t from, size_t to, const Parameters& p) {
  const double dash_mps = p.dash_mps + p.leap_mps2 * duration_s(samples[from], samples[to]);
  return excess(samples, from, to, p.noise_m + p.leap_m, dash_mps, p) > 1;
}

void drop_outliers(Samples& samples, bool timed, const Parameters& parameters) {
  drop_coarse(samples, parameters);
  if (samples.size() < 3) return;
  const Surprise surprise(samples, timed, parameters);
  std::vector<double> total(samples.size());
  for (size_t i = 1; i < samples.size(); ++i) total[i] = total[i - 1] + surprise(i - 1, i);
  if (total.back() == 0) return;
  drop_spikes(samples, total, timed, parameters);
  if (timed) drop_frozen(samples, parameters);
}

}  // namespace trodden::recordings
