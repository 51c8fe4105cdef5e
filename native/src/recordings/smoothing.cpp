#include "samples.hpp"

namespace trodden::recordings {
namespace {

// The scatter is measured over this many samples on each side.
constexpr size_t kScatterNeighbours = 15;
// The pace is measured over up to this long on each side of a step.
constexpr double kPaceS = 10;
// Whoever stands may set off at this pace.
constexpr double kLeastPaceMps = 1;
// Keeps the filter's divisions finite where fixes are exact.
constexpr double kLeastVarianceM2 = 1e-4;

// How far a sample lies from the steady way between its neighbours.
Vector residual(std::span<const Sample> samples, size_t i) {
  const Sample &before = samples[i - 1], &after = samples[i + 1];
  const double span_s = after.time_s - before.time_s;
  const double share = span_s > 0 ? (samples[i].time_s - before.time_s) / span_s : 0.5;
  return samples[i].place - before.place - (after.place - before.place) * share;
}

// The variance that a second adds to the velocity, during the step to sample i. It is that of the
// usual acceleration, or more. A smoother reaches over (noise t / q)^¼ seconds.
double process_noise(std::span<const Sample> samples, size_t i, double noise_m2,
                     const Parameters& p) {
  const double t = duration_s(samples[i - 1], samples[i]);
  const size_t beside = std::min<double>(kNeighbours, kPaceS / t);
  const Sample& from = samples[i - 1 - std::min(i - 1, beside)];
  const Sample& to = samples[std::min(i + beside, samples.size() - 1)];
  const double pace_mps =
      std::max(norm(to.place - from.place) / duration_s(from, to), kLeastPaceMps);
  const double acceleration_mps2 = p.agility_per_s * pace_mps;
  const double per_reach = pace_mps * pace_mps / (p.smoothing_errors * p.smoothing_errors);
  return t * std::max(acceleration_mps2 * acceleration_mps2, per_reach * per_reach / noise_m2);
}

}  // namespace

// Noise makes neighbouring residuals point opposite ways, and a real turn makes them point alike.
// With noise of variance v on each of two axes, and a velocity that wanders at random,
//   E[r(i)·r(i)] = 3 v + 4 w   and   E[r(i)·r(i+1)] = -2 v + w,
// so that v = (E[r(i)·r(i)] - 4 E[r(i)·r(i+1)]) / 11, whatever the wandering w.
std::vector<double> errors_m(std::span<const Sample> samples, const Parameters& p) {
  const size_t count = samples.size(), pairs = count - std::min<size_t>(count, 3);
  const double most_m2 = p.max_scatter_m * p.max_scatter_m;
  std::vector<double> total_m2(pairs + 1), found(count);
  Vector b = pairs > 0 ? residual(samples, 1) : Vector{};
  for (size_t i = 0; i < pairs; ++i) {
    const Vector a = b;
    b = residual(samples, i + 2);
    const double variance_m2 = ((dot(a, a) + dot(b, b)) / 2 - 4 * dot(a, b)) / 11;
    total_m2[i + 1] = total_m2[i] + std::clamp(variance_m2, -4 * most_m2, 4 * most_m2);
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t first = std::min(pairs, i - std::min(i, kScatterNeighbours + 1));
    const size_t end = std::min(pairs, i + kScatterNeighbours - 1);
    // A few corners look just like noise.
    const bool enough = end - first > kNeighbours;
    const double variance_m2 = enough ? (total_m2[end] - total_m2[first]) / (end - first) : 0;
    found[i] = std::max(std::sqrt(std::clamp(variance_m2, 0.0, most_m2)),
                        p.unshared_error * samples[i].accuracy_m);
  }
  return found;
}

// A Kalman filter on position x and velocity u, and then Rauch, Tung and Striebel's pass back, in
// the form of Bryson and Frazier, which inverts no matrix. Over a step of t seconds, x gains u t,
// and their covariance gains q (t³/3, t²/2, t). The three axes share one covariance.
void smooth(std::span<Sample> samples, std::span<const double> error_m, const Parameters& p) {
  struct Prediction {
    Vector miss;         // of the sample, over its variance
    double xx, xu;       // the covariance of the predicted x with x and with u
    double variance_m2;  // of the miss
  };
  const size_t count = samples.size();
  const auto noise_m2 = [&](size_t i) { return error_m[i] * error_m[i] + kLeastVarianceM2; };
  std::vector<Prediction> predictions(count);
  Vector x = samples[0].place, u{};
  // Nothing is known before the first sample.
  double xx = 1e8, xu = 0, uu = 1e4;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) {
      const double t = samples[i].time_s - samples[i - 1].time_s;
      const double q = process_noise(samples, i, noise_m2(i), p);
      x = x + u * t;
      xx += t * (2 * xu + t * (uu + q * t / 3));
      xu += t * (uu + q * t / 2);
      uu += q * t;
    }
    const double variance_m2 = xx + noise_m2(i), weight = 1 / variance_m2;
    const Vector miss = (samples[i].place - x) * weight;
    predictions[i] = {miss, xx, xu, variance_m2};
    x = x + miss * xx;
    u = u + miss * xu;
    uu = std::max(0.0, uu - xu * xu * weight);
    xu *= noise_m2(i) * weight;
    xx *= noise_m2(i) * weight;
  }
  // What the later samples say against the filter's x and u, over their variances.
  Vector pull_x{}, pull_u{};
  for (size_t i = count; i-- > 0;) {
    const Prediction& at = predictions[i];
    const Vector noise = at.miss - (pull_x * at.xx + pull_u * at.xu) * (1 / at.variance_m2);
    samples[i].place = samples[i].place - noise * noise_m2(i);
    pull_x = pull_x + noise;
    if (i > 0) pull_u = pull_u + pull_x * (samples[i].time_s - samples[i - 1].time_s);
  }
}

}  // namespace trodden::recordings
