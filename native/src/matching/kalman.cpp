// The equations are in the terms of kalman.hpp, with the anchor z as the origin. Let a be how far s
// lies ahead of its prediction. The prediction splits into a part for a and a part for d given a:
//
//     a ~ N(0, var(s))
//     d | a ~ N(E(d) + g a, C),    g = cov(d, s) / var(s),    C = var(d) - g gᵀ var(s)
//
// A place p on the road then misses the anchor by m = p + E(d) + g a, whose precision is
// W = (C + r I)⁻¹. Its squared Mahalanobis distance is
//
//     distance2 = mᵀ W m + a² / var(s).
#include "trodden/matching/kalman.hpp"

#include <utility>

namespace trodden::matching {

// No position is sought beyond this many standard deviations of the expected one.
constexpr double kReachDeviations = 4;

Prediction::Prediction(const KalmanState& state, const Anchor& anchor)
    : anchor_(&anchor),
      along_precision_(1 / state.along_m2),
      reach_m_(kReachDeviations * std::sqrt(state.along_m2)),
      least_precision_(1 / (state.drift_m2.most() + anchor.scatter_m2)),
      drift_(state.drift),
      drift_per_m_(state.covariance * along_precision_) {
  const Matrix miss_m2 = state.drift_m2 + Matrix::outer(state.covariance) * -along_precision_ +
                         Matrix::diagonal(anchor.scatter_m2);
  precision_ = miss_m2.inverse();
  least_along_precision_ = 1 / (state.along_m2 + miss_m2.most());
}

// Along a straight piece with the heading h, m grows by the slope u = h + g for each metre. So
// distance2 is a parabola. From the piece's start, where the miss is m and the lead a, it is least
// after -(uᵀ W m + a / var(s)) / (uᵀ W u + 1 / var(s)) metres.
Candidate Prediction::best_on(const Shape& shape, double expected_m, double least_m) const {
  Candidate best;
  const double from_m = std::max(least_m, expected_m - reach_m_), to_m = expected_m + reach_m_;
  const size_t last = shape.size() - 1;
  size_t i = from_m > 0 ? shape.piece_at(from_m) : 0;
  Point start = anchor_->frame.xy(shape.place(i));
  while (i < last && shape.along_m(i) < to_m) {
    const double start_m = shape.along_m(i), length_m = shape.along_m(i + 1) - start_m;
    // The road cannot come within the radius in less than its present distance from that.
    const double clear_m = std::max(std::abs(start.x), std::abs(start.y)) - anchor_->radius_m;
    if (length_m <= positive(clear_m)) {
      do {
        ++i;
      } while (i < last && shape.along_m(i + 1) < start_m + clear_m);
      start = anchor_->frame.xy(shape.place(i));
      continue;
    }
    const Point end = anchor_->frame.xy(shape.place(++i));
    const Point heading = (end - start) * (1 / length_m), slope = heading + drift_per_m_;
    const double start_ahead_m = start_m - expected_m;
    const Point start_miss = start + drift_ + drift_per_m_ * start_ahead_m;
    const Point pull = precision_ * slope;
    const double lowest_m = -(dot(pull, start_miss) + start_ahead_m * along_precision_) /
                            (dot(pull, slope) + along_precision_);
    const double on_m = std::min(positive(std::max(lowest_m, least_m - start_m)), length_m);
    const double ahead_m = start_ahead_m + on_m;
    const Point miss = start_miss + slope * on_m;
    const double distance2 = dot(miss, precision_ * miss) + ahead_m * ahead_m * along_precision_;
    if (distance2 < best.distance2) {
      const double abeam_m = start_m + std::min(positive(-dot(start, heading)), length_m);
      best = {distance2, start_m + on_m, ahead_m, start + heading * on_m, heading, abeam_m};
    }
    start = end;
  }
  if (dot(best.xy, best.xy) > anchor_->radius_m * anchor_->radius_m) return {};
  return best;
}

// Given a, the Kalman gain for d is K = C W = I - r W. With the parabola's curvature for a:
//
//     var'(s) = 1 / (1 / var(s) + uᵀ W u)
//     E'(d) = E(d) + g a - K m,    g' = g - K u,    C' = r K
KalmanState Prediction::updated(const Candidate& candidate) const {
  const double scatter_m2 = anchor_->scatter_m2;
  const Matrix gain = Matrix::diagonal(1) + precision_ * -scatter_m2;
  const Point drift = drift_ + drift_per_m_ * candidate.ahead_m;
  const Point slope = candidate.heading + drift_per_m_;
  const Point drift_per_m = drift_per_m_ - gain * slope;
  const double along_m2 = 1 / (along_precision_ + dot(slope, precision_ * slope));
  return {along_m2, drift - gain * (candidate.xy + drift), drift_per_m * along_m2,
          gain * scatter_m2 + Matrix::outer(drift_per_m) * along_m2};
}

}  // namespace trodden::matching
