// The receiver has three unknowns: the drift's variance D, the scatter's variance S, and the time T
// over which the drift is forgotten. Two kinds of measurement depend on them.
//
// Roughness. A fix lies off the middle of the fixes t before and t after it with the variance
//
//     1.5 S + (1.5 - 2 k + k² / 2) D,    where k = exp(-t / T).
//
// Turning and braking add to that, and drown it at long lags. So a lag counts for less the more
// they would add, and a sparse track's roughness counts for nothing.
//
// Offset. A fix lies beside its road with the variance D + S + the map's. Where roads are
// crowded, the nearest is often nearer than the true one, which is allowed for. A track that is off
// the map is far from any, so this measurement counts for less the more it disagrees with the
// roughness.
//
// The estimate is the least-squares fit of the logarithms, with a prior for each unknown.
#include "trodden/matching/noise.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <vector>

namespace trodden::matching {
namespace {

constexpr size_t kRoughnessSamples = 150, kFewestSamples = 5;
constexpr size_t kOffsetSamples = 20;
constexpr double kOffsetRadiusM = 50;
// It is measured from ways that cost less than this to enter.
constexpr float kLawfulPenalty = 1;
// The variance, in logarithms, of the model of a measurement.
constexpr double kModelVariance = 0.05;
// Smaller variances come from rounding. With larger ones, a track is more likely off the map.
constexpr double kLeastM2 = 0.05, kMostM2 = 2500;
constexpr int kIterations = 8;

// The logarithms of D, S and T.
constexpr size_t kUnknowns = 3;
using Vector = std::array<double, kUnknowns>;

struct Measurement {
  double variance_m2;
  double log_variance;  // of the measurement itself, from the size of its sample
  double lag_s = 0;     // none for the offset
  double manoeuvre_m2 = 0;
};

double median(std::vector<double>& values) {
  const auto middle = values.begin() + values.size() / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

void measure_roughness(std::span<const Fix> fixes, const Parameters& parameters,
                       std::vector<Measurement>& found) {
  const double mean_s = (fixes.back().time_s - fixes[0].time_s) / fixes.size();
  const size_t shortest = std::clamp(1 / std::max(mean_s, 1e-3), 1.0, 20.0);
  std::vector<double> squares, spans_s, spans_m2;
  for (auto* each : {&squares, &spans_s, &spans_m2}) {
    each->reserve(std::min(fixes.size(), kRoughnessSamples));
  }
  double lag_s = 0, speed_mps = 0;
  for (size_t lag = shortest; lag <= 9 * shortest; lag *= 3) {
    squares.clear();
    for (size_t i = lag; i + lag < fixes.size(); i += 1 + fixes.size() / kRoughnessSamples) {
      const Fix &a = fixes[i - lag], &b = fixes[i + lag];
      const double span_s = b.time_s - a.time_s;
      if (span_s <= 0 || fixes[i].before == Movement::kStood) continue;
      const Point off = fixes[i].xy - between(a.xy, b.xy, (fixes[i].time_s - a.time_s) / span_s);
      squares.push_back(dot(off, off));
      if (lag > shortest) continue;
      spans_s.push_back(span_s);
      spans_m2.push_back(dot(b.xy - a.xy, b.xy - a.xy));
    }
    if (squares.size() < kFewestSamples) return;
    // The median of a squared distance in the plane is 2 ln 2 times the variance on each axis.
    const double variance_m2 = median(squares) / (2 * std::numbers::ln2);
    if (lag == shortest) {
      lag_s = median(spans_s) / 2;
      speed_mps = std::sqrt(std::max(0.0, median(spans_m2) - 2 * variance_m2)) / (2 * lag_s);
    }
    const double manoeuvre_m = speed_mps * lag_s * lag_s / (2 * parameters.manoeuvre_s);
    if (manoeuvre_m > parameters.most_manoeuvre_m) return;
    const double independent = std::min<double>(squares.size(), 1.0 * fixes.size() / lag);
    found.push_back({variance_m2, 2 / independent, lag_s, manoeuvre_m * manoeuvre_m});
    lag_s *= 3;
  }
}

void measure_offset(const Graph& graph, const recordings::Fixes& recording,
                    std::span<const Fix> fixes, const Parameters& parameters,
                    std::vector<Measurement>& found) {
  std::vector<double> offsets_m;
  offsets_m.reserve(kOffsetSamples);
  size_t other_edges = 0;
  Frame frame = Frame::at(recording.places[fixes[0].index]);
  // A long stay would take up the whole sample, and says nothing of the offset on the way.
  std::vector<uint32_t> moving;
  moving.reserve(fixes.size());
  for (const Fix& fix : fixes) {
    if (fix.before != Movement::kStood) moving.push_back(fix.index);
  }
  const size_t count = std::min(moving.size(), kOffsetSamples);
  for (size_t n = 0; n < count; ++n) {
    frame = frame.moved_to(recording.places[moving[(2 * n + 1) * moving.size() / (2 * count)]]);
    const Surroundings near = graph.surroundings(frame, kOffsetRadiusM, kLawfulPenalty);
    if (near.nearest_m == kOffsetRadiusM) continue;
    offsets_m.push_back(near.nearest_m);
    other_edges += near.edges - 1;
  }
  if (offsets_m.empty()) return;
  // A mean that no offset can sway by more than a few times the median can.
  const double most_m = 4 * median(offsets_m), size = offsets_m.size();
  double mean_m = 0;
  for (const double offset_m : offsets_m) mean_m += std::min(offset_m, most_m) / size;

  const double crowding = parameters.crowding_per_m * mean_m * other_edges / size;
  mean_m *= 1 + crowding;
  found.push_back({mean_m * mean_m * std::numbers::pi / 2, 2.5 / size + crowding * crowding});
}

// The normal equations of weighted least squares.
class LeastSquares {
 public:
  void add(const Vector& gradient, double residual, double variance) {
    for (size_t i = 0; i < kUnknowns; ++i) {
      const double weight = gradient[i] / variance;
      right_[i] += weight * residual;
      for (size_t j = 0; j < kUnknowns; ++j) left_[i][j] += weight * gradient[j];
    }
  }

  // By Gauss-Jordan elimination. The priors keep every pivot positive.
  Vector solve() && {
    for (size_t pivot = 0; pivot < kUnknowns; ++pivot) {
      for (size_t i = 0; i < kUnknowns; ++i) {
        if (i == pivot) continue;
        const double times = left_[i][pivot] / left_[pivot][pivot];
        right_[i] -= times * right_[pivot];
        for (size_t j = pivot; j < kUnknowns; ++j) left_[i][j] -= times * left_[pivot][j];
      }
    }
    for (size_t i = 0; i < kUnknowns; ++i) right_[i] /= left_[i][i];
    return right_;
  }

 private:
  std::array<Vector, kUnknowns> left_{};
  Vector right_{};
};

void add_measurement(const Measurement& measured, const Noise& noise, double offset_doubt,
                     LeastSquares& equations) {
  const bool is_offset = measured.lag_s == 0;
  // What each unknown adds to the expected variance for each unit of its logarithm.
  Vector gradient{noise.drift_m2, noise.scatter_m2, 0};
  if (!is_offset) {
    const double lag = measured.lag_s / noise.drift_s, kept = std::exp(-lag);
    gradient = {(1.5 - 2 * kept + kept * kept / 2) * noise.drift_m2, 1.5 * noise.scatter_m2,
                (kept - 2) * kept * lag * noise.drift_m2};
  }
  const double rest_m2 = is_offset ? noise.map_m2 : measured.manoeuvre_m2 / 2;
  const double expected_m2 = gradient[0] + gradient[1] + rest_m2 + kLeastM2;
  const double residual = std::log((measured.variance_m2 + kLeastM2) / expected_m2);
  const double doubt = is_offset
                           ? residual * offset_doubt
                           : 2 * rest_m2 / std::min(expected_m2, measured.variance_m2 + kLeastM2);
  for (double& each : gradient) each /= expected_m2;
  equations.add(gradient, residual, measured.log_variance + kModelVariance + doubt * doubt);
}

}  // namespace

Noise estimate_noise(const Graph& graph, const recordings::Fixes& recording,
                     std::span<const Fix> fixes, const Parameters& parameters) {
  std::vector<Measurement> measurements;
  measure_roughness(fixes, parameters, measurements);
  const double offset_doubt = measurements.empty() ? 0 : parameters.offset_doubt;
  measure_offset(graph, recording, fixes, parameters, measurements);

  const Vector prior{2 * std::log(parameters.usual_drift_m),
                     2 * std::log(parameters.usual_scatter_m), std::log(parameters.usual_drift_s)};
  const Vector spread{parameters.drift_spread, parameters.scatter_spread,
                      parameters.drift_s_spread};
  const auto noise_at = [&](const Vector& x) {
    return Noise{std::min(std::exp(x[0]), kMostM2), std::min(std::exp(x[1]), kMostM2),
                 parameters.map_error_m * parameters.map_error_m, std::exp(x[2])};
  };
  // Gauss-Newton, with steps that are kept short enough not to overshoot.
  Vector x = prior;

  for (int iteration = 0; iteration < kIterations; ++iteration) {
    LeastSquares equations;
    for (size_t i = 0; i < kUnknowns; ++i) {
      Vector unit{};
      unit[i] = 1;
      equations.add(unit, prior[i] - x[i], spread[i]);
    }
    const Noise noise = noise_at(x);
    for (const Measurement& each : measurements)
      add_measurement(each, noise, offset_doubt, equations);

    const Vector step = std::move(equations).solve();
    const double longest = std::max(std::ranges::max(step), -std::ranges::min(step));
    for (size_t i = 0; i < kUnknowns; ++i) x[i] += step[i] / std::max(1.0, longest / 1.5);
    if (longest < 0.1) break;
  }
  x[0] += 2 * std::log(parameters.drift_margin);

  Noise noise = noise_at(x);
  const bool has_offset = !measurements.empty() && measurements.back().lag_s == 0;
  const double offset_m = has_offset ? std::sqrt(measurements.back().variance_m2) : INFINITY;
  noise.fast_map_m = std::min(parameters.fast_offsets * offset_m, parameters.fast_map_error_m);
  return noise;
}

}  // namespace trodden::matching
