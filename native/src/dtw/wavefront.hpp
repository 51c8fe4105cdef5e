// One pair at a time. Cells on an anti-diagonal are independent, so a strip of rows, one in each
// lane, sweeps the band with each row a column behind the one above: at time t, row r of the strip
// is at column t - r. The front stays in registers; only the strip's last row goes to memory.
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

template <int Width, int Dims, Goal goal>
class Wavefront {
 public:
  static Alignment run(Series a, Series b, const Band& band) {
    Wavefront front(a, b, band);
    Alignment best;
    for (size_t top = 0; top < a.size; top += kRows) best.cost = front.sweep(top);
    if constexpr (goal == Goal::kPath) best.path = front.trace_back();
    return best;
  }

 private:
  using V = Vectors<Width>;
  using Values = typename V::Values;
  using Counts = typename V::Counts;

  // Enough independent vectors to hide the latency of one.
  static constexpr int kVectors = 4;
  static constexpr int kRows = kVectors * Width;

  Wavefront(Series a, Series b, const Band& band)
      : a_(a),
        b_(b),
        band_(band),
        stride_(b.size + 2 * kRows),
        rows_(dims() * kRows),
        reversed_(dims() * stride_),
        above_(stride_, kInfinity) {
    for (size_t j = 0; j < b.size; ++j) {
      for (size_t d = 0; d < dims(); ++d) reversed_[d * stride_ + place_of(j)] = b[j][d];
    }
    if constexpr (goal == Goal::kPath) make_room_for_moves();
  }

  size_t dims() const { return Dims ? Dims : a_.dims; }
  size_t place_of(size_t column) const { return kRows + b_.size - 1 - column; }
  size_t height(size_t top) const { return std::min<size_t>(kRows, a_.size - top); }
  size_t end_time(size_t top) const { return band_[top + height(top) - 1].last + height(top); }

  void make_room_for_moves() {
    int64_t times = 0;
    origins_.reserve(a_.size / kRows + 1);
    for (size_t top = 0; top < a_.size; top += kRows) {
      origins_.push_back((times - band_[top].first) * kVectors);
      times += end_time(top) - band_[top].first;
    }
    if (times * size_t{kRows} > kMostCellsForPath) {
      throw TooManyCells("a warp path between these series needs over two billion cells");
    }
    moves_ = Buffer<Moves>(times * kVectors);
  }

  Moves* moves_at(size_t i, size_t time) const {
    return moves_.at(origins_[i / kRows] + time * kVectors + i % kRows / Width);
  }

  // The cells of a strip on one anti-diagonal, as it moves to the right.
  struct Front {
    Values totals[kVectors], diagonal[kVectors];
    Values points[std::max(Dims, 1)][kVectors];  // a copy stays in registers
    Counts age[kVectors], lifetime[kVectors];    // a row is in the band while age <= lifetime
    size_t time;
    Moves* moves;
  };

  // Fills the strip whose first row is `top`, and returns the total in its last cell.
  double sweep(size_t top) {
    const size_t end = end_time(top), last = height(top) - 1;
    Front front = front_of(top);
    const size_t all_entered = std::min(end, band_[top + last].first + last);
    const size_t first_leaves = band_[top].last;
    if (all_entered + kRows < first_leaves) {
      while (front.time < all_entered) advance<true>(front);
      while (front.time < first_leaves) advance<false>(front);
      for (Counts& age : front.age) age += first_leaves - all_entered;
    }
    while (front.time < end) advance<true>(front);
    double totals[kRows];
    for (int v = 0; v < kVectors; ++v) V::store(totals + v * Width, front.totals[v]);
    return totals[last];
  }

  [[gnu::always_inline]] Front front_of(size_t top) {
    const size_t start = band_[top].first;
    uint64_t ages[kRows], lifetimes[kRows];
    for (size_t r = 0; r < kRows; ++r) {
      const size_t i = std::min(top + r, a_.size - 1);
      for (size_t d = 0; d < dims(); ++d) *rows_.at(d * kRows + r) = a_.values[i * dims() + d];
      ages[r] = start - band_[i].first - r;
      lifetimes[r] = band_[i].last - band_[i].first;
    }
    Front front;
    for (int v = 0; v < kVectors; ++v) {
      front.totals[v] = front.diagonal[v] = V::all(kInfinity);
      front.age[v] = Register<uint64_t, Width>::load(ages + v * Width);
      front.lifetime[v] = Register<uint64_t, Width>::load(lifetimes + v * Width);
      for (int d = 0; d < Dims; ++d) front.points[d][v] = V::load(rows_.at(d * kRows + v * Width));
    }
    const double corner = top == 0 ? 0 : above_[kRows + start - 1];
    front.diagonal[0] = V::shifted(V::all(corner), V::all(kInfinity));
    front.time = start;
    front.moves = goal == Goal::kPath ? moves_at(top, start) : nullptr;
    return front;
  }

  template <bool AtEdge>
  [[gnu::always_inline]] void advance(Front& front) {
    Values before = V::all(above_[kRows + front.time]);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      Values cost = cost_of(front, v, 0);
      for (size_t d = 1; d < dims(); ++d) cost += cost_of(front, v, d);
      if constexpr (AtEdge) {
        cost = front.age[v] > front.lifetime[v] ? V::all(kInfinity) : cost;
        front.age[v] += 1;
      }
      const Values left = front.totals[v], above = V::shifted(before, left);
      front.totals[v] = V::template total<goal>(cost, front.diagonal[v], above, left, front.moves);
      if constexpr (goal == Goal::kPath) ++front.moves;
      front.diagonal[v] = above;
      before = left;
    }
    above_[++front.time] = front.totals[kVectors - 1][Width - 1];
  }

  Values cost_of(const Front& front, int v, size_t d) const {
    const Values rows = Dims ? front.points[d][v] : V::load(rows_.at(d * kRows + v * Width));
    return V::square(rows - V::load(&reversed_[d * stride_ + place_of(front.time) + v * Width]));
  }

  Path trace_back() const {
    Path path(a_.size + b_.size - 1);
    auto next = path.end();
    for (size_t i = a_.size - 1, j = b_.size - 1; i > 0 || j > 0;) {
      *--next = {static_cast<int32_t>(i), static_cast<int32_t>(j)};
      const Step back = kStepsBack[moves_at(i, j + i % kRows)->of(i % Width)];
      i -= back.i, j -= back.j;
    }
    path.erase(path.begin(), next - 1);
    return path;
  }

  Series a_, b_;
  const Band& band_;
  size_t stride_;
  Buffer<double> rows_;           // the strip's points, a dimension at a time
  std::vector<double> reversed_;  // b likewise, backwards, with a margin at both ends
  std::vector<double> above_;     // the totals in the row above the strip, after a margin
  Buffer<Moves> moves_;
  std::vector<int64_t> origins_;  // where each strip's moves at time 0 would be
};

template <int Width>
Alignment wavefront(Series a, Series b, const Band& band, Goal goal) {
  return specialised<Wavefront, Width>(a.dims, goal)(a, b, band);
}

}  // namespace trodden::dtw
