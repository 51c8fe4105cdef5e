#include <array>

#include "samples.hpp"

namespace trodden::recordings {
namespace {

// No receiver waits longer than this by design.
constexpr double kLongestWaitS = 1800;

// Planners and some exporters give every point the same time.
bool is_timed(std::span<const double> time_s) {
  return !time_s.empty() && time_s.front() < time_s.back();
}

Samples real_samples(Fixes fixes, const Parameters& parameters) {
  const bool timed = is_timed(fixes.time_s);
  if (!timed) fixes.time_s = {};
  Samples samples = samples_of(fixes);
  drop_outliers(samples, timed, parameters);
  return samples;
}

std::vector<int64_t> indices_of(const Samples& samples) {
  std::vector<int64_t> indices(samples.size());
  std::ranges::transform(samples, indices.begin(), &Sample::index);
  return indices;
}

// The median duration of the steps around one.
double usual_s(const Samples& samples, size_t step) {
  std::array<double, 2 * kNeighbours> durations_s;
  size_t count = 0;
  const size_t end = std::min(step + kNeighbours + 1, samples.size() - 1);
  for (size_t i = step - std::min(step, kNeighbours); i < end; ++i) {
    if (i != step) durations_s[count++] = duration_s(samples[i], samples[i + 1]);
  }
  if (count == 0) return kLongestWaitS;
  std::nth_element(&durations_s[0], &durations_s[count / 2], durations_s.data() + count);
  return durations_s[count / 2];
}

Step kind_of(const Samples& samples, size_t step, const Parameters& p) {
  const double took_s = duration_s(samples[step], samples[step + 1]);
  const bool leaps = is_leap(samples, step, step + 1, p);
  // A seam at which neither the clock nor the place breaks off is no pause.
  if (samples[step].part != samples[step + 1].part) {
    return leaps || took_s > std::min(2 * usual_s(samples, step), kLongestWaitS) ? pause : moving;
  }
  if (leaps) return leap;
  const bool silent =
      took_s > p.gap_s && took_s > std::min(p.gap_steps * usual_s(samples, step), kLongestWaitS);
  return silent ? gap : moving;
}

bool breaks(uint8_t step) { return step == pause || step == leap; }

std::vector<uint8_t> staying(const Samples& samples, std::span<const uint8_t> steps,
                             const Parameters& p) {
  std::vector<uint8_t> found(samples.size());
  for (size_t first = 0, last = 0; first < samples.size(); first = ++last) {
    while (last < steps.size() && steps[last] == still) ++last;
    if (samples[last].time_s - samples[first].time_s < p.stay_s) continue;
    std::fill(found.begin() + first, found.begin() + last + 1, true);
  }
  return found;
}

// Smooths real samples in place, and gives their indices, errors and steps.
Motion smoothed(Samples& samples, bool timed, const Parameters& parameters) {
  const size_t count = samples.size();
  Motion found{indices_of(samples), {}, {}, {}, {}, {}};
  found.steps.reserve(count);
  for (size_t i = 0; i + 1 < count; ++i) {
    const Step untimed = samples[i].part == samples[i + 1].part ? moving : pause;
    found.steps.push_back(timed ? kind_of(samples, i, parameters) : untimed);
  }
  for (size_t begin = 0, end = 1; timed && begin < count; begin = end++) {
    while (end < count && !breaks(found.steps[end - 1])) ++end;
    const auto unbroken = std::span(samples).subspan(begin, end - begin);
    const std::vector<double> error_m = errors_m(unbroken, parameters);
    const std::vector<double> wander_m = wanders_m(unbroken, parameters);
    smooth(unbroken, error_m, parameters);
    settle(unbroken, error_m, wander_m, std::span(found.steps).subspan(begin), parameters);
    found.error_m.insert(found.error_m.end(), error_m.begin(), error_m.end());
  }
  found.error_m.resize(count);
  return found;
}

}  // namespace

std::vector<int64_t> real_fixes(const Fixes& fixes, const Parameters& parameters) {
  return indices_of(real_samples(fixes, parameters));
}

Motion motion(const Fixes& fixes, const Parameters& parameters) {
  Samples samples = real_samples(fixes, parameters);
  const size_t count = samples.size();
  if (count == 0) return {};
  const bool timed = is_timed(fixes.time_s);
  Motion found = smoothed(samples, timed, parameters);
  found.along_m.resize(count);
  found.staying = staying(samples, found.steps, parameters);
  found.places.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const bool is_unmoved = i > 0 && norm(samples[i].place - samples[i - 1].place) == 0;
    if (timed) {
      found.places.push_back(is_unmoved ? found.places.back() : lon_lat(samples[i].place));
    } else {
      found.places.push_back(fixes.places[samples[i].index]);
    }
    if (i == 0) continue;
    if (found.steps[i - 1] == moving && samples[i].accuracy_m == 0 &&
        duration_s(samples[i - 1], samples[i]) > parameters.sparse_s) {
      found.error_m[i] =
          std::clamp(found.error_m[i], parameters.usual_error_m, 4 * parameters.usual_error_m);
    }
    const double step_m = distance_m(samples[i - 1].place, samples[i].place);
    found.along_m[i] = found.along_m[i - 1] + (breaks(found.steps[i - 1]) ? 0 : step_m);
  }
  return found;
}

Motion steps_of(const Fixes& fixes, const Parameters& parameters) {
  Samples samples = real_samples(fixes, parameters);
  return smoothed(samples, is_timed(fixes.time_s), parameters);
}

PlaneMotion motion_on_plane(std::span<const Point> points, std::span<const double> time_s) {
  const bool timed = is_timed(time_s);
  Samples samples;
  samples.reserve(points.size());
  for (int64_t i = 0; i < std::ssize(points); ++i) {
    samples.push_back({{points[i].x, points[i].y, 0}, timed ? time_s[i] : i, 0, i, 0});
  }
  drop_outliers(samples, timed, {});
  Motion motion = smoothed(samples, timed, {});
  PlaneMotion found{std::move(motion.kept), {}, std::move(motion.steps)};
  found.points.reserve(samples.size());
  for (const Sample& each : samples) found.points.push_back({each.place.x, each.place.y});
  return found;
}

}  // namespace trodden::recordings
