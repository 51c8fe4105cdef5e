// A Kalman filter for each hypothesis. It lets the model ask whether the error of a fix changed
// plausibly, and not only whether it is small.
//
// The state is the distance s along the route, and the drift d: the error, east and north, that
// lasts from one anchor to the next. With p(s) the point of the route at s,
//
//     transition     s' = s + advance + w,    w ~ N(0, advance_m2)
//                    d' = kept d + v,         v ~ N(0, drift_m2 I)
//     measurement    z  = p(s') + d' + e,     e ~ N(0, r I), where r is the anchor's scatter_m2
//
// p is not linear, but it is so along each straight piece of road. The filter therefore finds the
// likeliest s on each piece, takes the best, and updates the state as a linear filter would there.
#pragma once

#include "trodden/matching/costs.hpp"
#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// A symmetric matrix.
struct Matrix {
  double xx, xy, yy;

  static Matrix diagonal(double value) { return {value, 0, value}; }
  static Matrix outer(Point a) { return {a.x * a.x, a.x * a.y, a.y * a.y}; }
  Matrix operator+(Matrix b) const { return {xx + b.xx, xy + b.xy, yy + b.yy}; }
  Matrix operator*(double k) const { return {xx * k, xy * k, yy * k}; }
  Point operator*(Point a) const { return {xx * a.x + xy * a.y, xy * a.x + yy * a.y}; }
  // No less than its larger eigenvalue.
  double most() const { return std::max(xx, yy) + std::abs(xy); }
  Matrix inverse() const { return Matrix{yy, -xy, xx} * (1 / (xx * yy - xy * xy)); }
};

// The mean of d, and the covariance of s and d. The mean of s is the hypothesis's place.
struct KalmanState {
  double along_m2;   // var(s)
  Point drift;       // E(d)
  Point covariance;  // cov(d, s)
  Matrix drift_m2;   // var(d)

  // On first seeing a road: the position could be anywhere on it.
  static KalmanState unknown(const Noise& noise) {
    return {1e12, {0, 0}, {0, 0}, Matrix::diagonal(noise.lasting_m2())};
  }
  KalmanState turned_round() const { return {along_m2, drift, covariance * -1, drift_m2}; }
  // The filter's prediction step.
  KalmanState after(const Transition& step) const {
    const double kept = step.drift_kept;
    return {along_m2 + step.advance_m2, drift * kept, covariance * kept,
            drift_m2 * (kept * kept) + Matrix::diagonal(step.drift_m2)};
  }
};

// The place on an arc that explains an anchor best. The anchor is the origin of `xy`.
struct Candidate {
  double distance2 = INFINITY;  // Mahalanobis
  double at_m = 0;
  double ahead_m = 0;  // of the expected position
  Point xy{}, heading{};
  // `at_m` is pulled along the road by the distance expected. Here the road passes the anchor.
  double abeam_m = 0;
};

// A predicted state about to meet an anchor.
class Prediction {
 public:
  Prediction(const KalmanState& state, const Anchor& anchor);

  Point drift() const { return drift_; }
  // About the least distance2 of a candidate so far from the anchor, once the drift is taken off.
  double least_distance2_at(double away_m) const { return away_m * away_m * least_precision_; }
  // The same for one that lies beyond such a point, if the expected position is to_go_m further on.
  double least_distance2_beyond(double away_m, double to_go_m) const {
    const double short_m = positive(away_m - to_go_m);
    return short_m * short_m * least_along_precision_;
  }
  // How far from the expected position it is worth looking.
  double reach_m() const { return reach_m_; }
  // The best place from least_m on and within reach of expected_m. Either may lie off the shape.
  Candidate best_on(const Shape& shape, double expected_m, double least_m) const;
  // The filter's update step.
  KalmanState updated(const Candidate& candidate) const;

 private:
  const Anchor* anchor_;
  double along_precision_, reach_m_, least_precision_, least_along_precision_;
  Point drift_, drift_per_m_;
  Matrix precision_;
};

}  // namespace trodden::matching
