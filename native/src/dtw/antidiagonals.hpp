// One pair within a narrow window, where a wavefront would spend much of its time at the band's
// edges. Here the lanes lie across the band, so each stays on its own diagonals from end to end.
//
// The diagonals are taken in twos. At time t, two number s has a cell in row t - s on each of its
// diagonals, the even one and then the odd one. Vector k holds the twos k, k + depth, k + 2 depth
// and so on, so that neighbours are in the same lane of the next vector (Farrar, 2007).
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

template <int Width, int Dims, Goal goal>
class Antidiagonals {
 public:
  static double run(Series a, Series b, Diagonals window) {
    Antidiagonals front(a, b, window);
    const int64_t last = int64_t(b.size) - int64_t(a.size);
    const int64_t start = front.two_of(0), end = a.size + front.two_of(last);
    front.total_on(0) = 0;  // in the cell before the first
    for (int64_t t = start - Width * front.depth_; t <= start; ++t) front.take_points(t);
    for (int64_t t = start; t < end; ++t) {
      front.take_points(t + 1);  // a step early, so that nothing waits for them
      front.advance();
    }
    return front.total_on(last);
  }

 private:
  using V = Vectors<Width>;
  using Values = typename V::Values;

  // Steps between two moves of the points to the start of their buffer.
  static constexpr int64_t kSteps = 64;

  // The highest diagonal is an even one. The odd one beside it is a wall of infinite totals, and so
  // is the very first if the window leaves it out.
  Antidiagonals(Series a, Series b, Diagonals window)
      : a_(a),
        b_(b),
        first_(window.lowest - (window.highest - window.lowest) % 2),
        depth_(two_of(window.highest) / Width + 1),
        totals_(2 * depth_ * Width),
        points_((2 * depth_ + kSteps) * stride()),
        newest_(points_.at(depth_ * stride())),
        high_wall_at_(totals_.at((two_of(window.highest) % depth_ * 2 + 1) * Width)) {
    std::fill_n(totals_.at(0), 2 * depth_ * Width, kInfinity);
    std::fill(points_.at(0), newest_ + stride(), 0);
    if (first_ < window.lowest) low_wall_[0] = kInfinity;
    high_wall_[two_of(window.highest) / depth_] = kInfinity;
  }

  size_t dims() const { return Dims ? Dims : a_.dims; }
  int64_t stride() const { return 2 * dims() * Width; }
  int64_t two_of(int64_t diagonal) const { return (diagonal - first_) / 2; }

  double& total_on(int64_t diagonal) {
    const int64_t two = two_of(diagonal);
    return *totals_.at((two % depth_ * 2 + (diagonal - first_) % 2) * Width + two / depth_);
  }

  // Notes the rows of the first vector at time t, and the columns of the last vector's odd cells.
  // Each other vector has those of an earlier time. Points past the ends are infinitely far away.
  [[gnu::always_inline]] void take_points(int64_t t) {
    if (newest_ == points_.at((2 * depth_ + kSteps - 1) * stride())) {
      std::copy(newest_ - depth_ * stride(), newest_ + stride(), points_.at(0));
      newest_ = points_.at(depth_ * stride());
    }
    newest_ += stride();
    const size_t i = t, j = t + first_ + Width * depth_;
    for (size_t d = 0; d < dims(); ++d) {
      double *rows = newest_ + d * Width, *columns = rows + dims() * Width;
      const double row = i < a_.size ? a_.values[i * dims() + d] : kInfinity;
      const double column = j < b_.size ? b_.values[j * dims() + d] : -kInfinity;
      V::store(rows, V::shifted(V::all(row), V::load(rows - depth_ * stride())));
      V::store(columns, V::unshifted(V::load(columns - depth_ * stride()), V::all(column)));
    }
  }

  [[gnu::always_inline]] void advance() {
    const double *rows = newest_ - stride(), *columns = rows - depth_ * stride();
    double *totals = totals_.at(0), *const last = totals_.at(2 * (depth_ - 1) * Width);
    const auto total = [&](const double* rows, Values diagonal, Values above, Values left) {
      return V::template total<goal>(cost(rows, columns), diagonal, above, left, nullptr);
    };
    Values odd = V::load(totals + Width);
    Values even =
        total(rows, V::load(totals), V::shifted(V::all(kInfinity), V::load(last + Width)), odd);
    even = V::max(even, low_wall_);
    const Values even_after_last = V::unshifted(even, V::all(kInfinity));
#pragma GCC unroll 2
    for (; totals != last; totals += 2 * Width, rows -= stride()) {
      columns += stride();
      const Values next_odd = V::load(totals + 3 * Width);
      const Values next_even = total(rows - stride(), V::load(totals + 2 * Width), next_odd, odd);
      const Values new_odd = total(rows, odd, next_even, even);
      V::store(totals, even);
      V::store(totals + Width, new_odd);
      even = next_even, odd = next_odd;
    }
    columns += stride();
    V::store(last, even);
    V::store(last + Width, total(rows, odd, even_after_last, even));
    V::store(high_wall_at_, V::max(V::load(high_wall_at_), high_wall_));
  }

  Values cost(const double* rows, const double* columns) const {
    const auto along = [&](size_t d) {
      return V::squared_gap(V::load(rows + d * Width), V::load(columns + (dims() + d) * Width));
    };
    Values sum = along(0);
    for (size_t d = 1; d < dims(); ++d) sum += along(d);
    return sum;
  }

  Series a_, b_;
  int64_t first_;          // the even diagonal of the first two
  int64_t depth_;          // twos in a lane
  Buffer<double> totals_;  // each vector's even cells, and then its odd ones
  Buffer<double> points_;  // for each recent time, its rows and then its columns
  double *newest_, *high_wall_at_;
  Values low_wall_{}, high_wall_{};  // infinite in the wall's lane
};

template <int Width>
double antidiagonals(Series a, Series b, Diagonals window) {
  return specialised<Antidiagonals, Width, Goal::kSum>(a.dims)(a, b, window);
}

}  // namespace trodden::dtw
