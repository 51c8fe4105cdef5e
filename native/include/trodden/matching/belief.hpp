// A Kalman filter for each hypothesis, over the position along its route and the receiver's drift.
// It lets the model ask whether the error changed plausibly, and not only whether it is small.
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

struct Belief {
  double along_m2;  // the variance of the position
  Point drift;
  Point covariance;  // of the drift with the position
  Matrix drift_m2;

  // On first seeing a road: the position could be anywhere on it.
  static Belief unknown(Noise noise) {
    return {1e12, {0, 0}, {0, 0}, Matrix::diagonal(noise.drift_m * noise.drift_m)};
  }
  Belief turned_round() const { return {along_m2, drift, covariance * -1, drift_m2}; }
  Belief after(const Step& step) const {
    const double kept = step.drift_kept;
    return {along_m2 + step.advance_m2, drift * kept, covariance * kept,
            drift_m2 * (kept * kept) + Matrix::diagonal(step.drift_m2)};
  }
};

// The place on an arc that explains an anchor best.
struct Candidate {
  double distance2 = INFINITY;  // Mahalanobis
  double at_m = 0;
  double ahead_m = 0;  // of the expected position
  Point xy{}, heading{};
};

// A belief about to meet an anchor. Once the position is given, all else is linear.
class Forecast {
 public:
  Forecast(const Belief& belief, const Anchor& anchor);

  // About the least distance2 of a candidate beyond a point, from which the expected position is
  // to_go_m further along the route.
  double least_distance2_beyond(Point xy, double to_go_m) const;
  // The least distance2 of a candidate that is so far from the anchor.
  double least_distance2_at(double away_m) const {
    const double unexplained_m = std::max(0.0, away_m - drift_m_);
    return unexplained_m * unexplained_m * least_precision_;
  }
  // How far from the expected position it is worth looking.
  double reach_m() const { return reach_m_; }
  // The best place from least_m on and within reach of expected_m. Either may lie off the shape.
  Candidate best_on(const Shape& shape, double expected_m, double least_m) const;
  Belief updated(const Candidate& candidate) const;

 private:
  const Anchor* anchor_;
  double along_m2_, along_precision_, reach_m_, drift_m_, least_precision_;
  Point drift_, drift_per_m_;
  Matrix error_m2_, precision_;  // of the anchor's error, given the position
};

}  // namespace trodden::matching
