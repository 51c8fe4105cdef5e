#include "trodden/matching/belief.hpp"

#include <utility>

namespace trodden::matching {

// No position is sought beyond this many standard deviations of the expected one.
constexpr double kReachDeviations = 4;

Forecast::Forecast(const Belief& belief, const Anchor& anchor)
    : anchor_(&anchor),
      along_m2_(belief.along_m2),
      along_precision_(1 / along_m2_),
      reach_m_(kReachDeviations * std::sqrt(along_m2_)),
      drift_m_(norm(belief.drift)),
      least_precision_(1 / (belief.drift_m2.most() + anchor.scatter_m2)),
      drift_(belief.drift),
      drift_per_m_(belief.covariance * along_precision_),
      error_m2_(belief.drift_m2 + Matrix::outer(belief.covariance) * -along_precision_ +
                Matrix::diagonal(anchor.scatter_m2)),
      precision_(error_m2_.inverse()) {}

double Forecast::least_distance2_beyond(Point xy, double to_go_m) const {
  // At best, the road leads straight to where the anchor says that the traveller is.
  const Point away = xy + drift_;
  const double away_m = norm(away) + 1e-9, short_m = away_m - to_go_m;
  if (short_m <= 0) return 0;
  const Point heading = away * (-1 / away_m);
  const double gain = 1 + dot(heading, drift_per_m_);
  const double spread_m2 = along_m2_ * gain * gain + dot(heading, error_m2_ * heading);
  return std::max(short_m * short_m / spread_m2, to_go_m < 0 ? to_go_m * to_go_m / along_m2_ : 0);
}

Candidate Forecast::best_on(const Shape& shape, double expected_m, double least_m) const {
  Candidate best;
  const double from_m = std::max(least_m, expected_m - reach_m_);
  size_t i = from_m > 0 ? shape.piece_at(from_m) : 0;
  Point end = anchor_->frame.xy(shape.place(i));
  for (double end_m = shape.along_m(i); i + 1 < shape.size() && end_m < expected_m + reach_m_;
       ++i) {
    const Point start = std::exchange(end, anchor_->frame.xy(shape.place(i + 1)));
    const double start_m = std::exchange(end_m, shape.along_m(i + 1));
    if (end_m <= start_m) continue;
    // Along a straight piece the distance is a parabola.
    const Point heading = (end - start) * (1 / (end_m - start_m));
    const double start_ahead_m = start_m - expected_m;
    const Point miss = start + drift_ + drift_per_m_ * start_ahead_m,
                slope = heading + drift_per_m_;
    const Point pull = precision_ * slope;
    const double lowest_m = -(dot(pull, miss) + start_ahead_m * along_precision_) /
                            (dot(pull, slope) + along_precision_);
    const double on_m = std::min(std::max({lowest_m, least_m - start_m, 0.0}), end_m - start_m);
    const double ahead_m = start_ahead_m + on_m;
    const Point left = miss + slope * on_m;
    const double distance2 = dot(left, precision_ * left) + ahead_m * ahead_m * along_precision_;
    if (distance2 < best.distance2) {
      best = {distance2, start_m + on_m, ahead_m, start + heading * on_m, heading};
    }
  }
  if (dot(best.xy, best.xy) > anchor_->radius_m * anchor_->radius_m) return {};
  return best;
}

Belief Forecast::updated(const Candidate& candidate) const {
  const double scatter_m2 = anchor_->scatter_m2;
  const Matrix gain = Matrix::diagonal(1) + precision_ * -scatter_m2;
  const Point expected = drift_ + drift_per_m_ * candidate.ahead_m;
  const Point slope = candidate.heading + drift_per_m_;
  const Point drift_per_m = drift_per_m_ - gain * slope;
  const double along_m2 = 1 / (along_precision_ + dot(slope, precision_ * slope));
  return {along_m2, expected - gain * (candidate.xy + expected), drift_per_m * along_m2,
          gain * scatter_m2 + Matrix::outer(drift_per_m) * along_m2};
}

}  // namespace trodden::matching
