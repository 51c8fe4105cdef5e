// One pair at a time. A strip of rows sweeps the band, with a few neighbouring rows in each lane.
// A lane needs the totals of the one above it, so it keeps a few columns behind: at time t, lane l
// is at column t - l * kLag. The front stays in registers; only the strip's last row goes to
// memory.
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

  // Rows in a lane, and in a strip.
  static constexpr int kDepth = 4, kRows = kDepth * Width;
  // Columns from one lane to the next. So many steps can overlap, which hides the latency of one.
  static constexpr int kLag = 3;
  // Columns that the lanes reach past either end of b.
  static constexpr int kMargin = kLag * Width;

  Wavefront(Series a, Series b, const Band& band)
      : a_(a),
        b_(b),
        band_(band),
        stride_(b.size / kLag + 2 * Width + 1),
        rows_(dims() * kRows),
        columns_(dims() * kLag * stride_),
        above_(b.size + 2 * kMargin, kInfinity) {
    for (size_t j = 0; j < b.size; ++j) {
      for (size_t d = 0; d < dims(); ++d) columns_[place_of(j, d)] = b.values[j * dims() + d];
    }
    if constexpr (goal == Goal::kPath) make_room_for_moves();
  }

  size_t dims() const { return Dims ? Dims : a_.dims; }
  size_t bottom(size_t top) const { return std::min(top + kRows, a_.size) - 1; }
  static size_t lane_of(size_t i) { return i % kRows / kDepth; }
  static size_t time_of(size_t i, size_t j) { return j + kLag * lane_of(i); }
  size_t end_time(size_t top) const { return time_of(bottom(top), band_[bottom(top)].last) + 1; }

  // Columns that are kLag apart lie side by side and backwards, so one load gives each lane its
  // own.
  size_t place_of(size_t j, size_t d) const {
    return (d * kLag + j % kLag + 1) * stride_ - Width - j / kLag;
  }

  void make_room_for_moves() {
    int64_t times = 0;
    origins_.reserve(a_.size / kRows + 1);
    for (size_t top = 0; top < a_.size; top += kRows) {
      origins_.push_back((times - band_[top].first) * kDepth);
      times += end_time(top) - band_[top].first;
    }
    if (times * size_t{kRows} > kMostCellsForPath) {
      throw TooManyCells("a warp path between these series needs over two billion cells");
    }
    moves_ = Buffer<Moves>(times * kDepth);
  }

  Moves* moves_at(size_t i, size_t j) const {
    return moves_.at(origins_[i / kRows] + time_of(i, j) * kDepth + i % kDepth);
  }

  // The cells of a strip at one time, as it moves to the right. Vector r has row r of each lane.
  struct Front {
    Values totals[kDepth];
    Values corner;                             // above the first row, a column back
    Values passed[kLag - 1];                   // in the last row, on their way to the next lane
    Values points[std::max(Dims, 1)][kDepth];  // a copy stays in registers
    Counts age[kDepth], lifetime[kDepth];      // a row is in the band while age <= lifetime
    size_t time;
    Moves* moves;
  };

  // Fills the strip whose first row is `top`, and returns the total in its last cell.
  double sweep(size_t top) {
    const size_t last = bottom(top), end = end_time(top);
    const size_t all_entered = time_of(last, band_[last].first), first_leaves = band_[top].last;
    Front front = front_of(top);
    if (all_entered < first_leaves) {
      while (front.time < all_entered) advance<true>(front);
      while (front.time < first_leaves) advance<false>(front);
      for (Counts& age : front.age) age += first_leaves - all_entered;
    }
    while (front.time < end) advance<true>(front);
    double totals[kRows];
    for (int r = 0; r < kDepth; ++r) V::store(totals + r * Width, front.totals[r]);
    return totals[last % kDepth * Width + lane_of(last)];
  }

  [[gnu::always_inline]] Front front_of(size_t top) {
    const size_t start = band_[top].first;
    uint64_t ages[kRows], lifetimes[kRows];
    for (size_t row = 0; row < kRows; ++row) {
      const size_t i = std::min(top + row, a_.size - 1), at = row % kDepth * Width + lane_of(row);
      for (size_t d = 0; d < dims(); ++d) *rows_.at(d * kRows + at) = a_.values[i * dims() + d];
      ages[at] = start - time_of(row, band_[i].first);
      lifetimes[at] = band_[i].last - band_[i].first;
    }
    Front front;
    for (int r = 0; r < kDepth; ++r) {
      front.totals[r] = V::all(kInfinity);
      front.age[r] = Register<uint64_t, Width>::load(ages + r * Width);
      front.lifetime[r] = Register<uint64_t, Width>::load(lifetimes + r * Width);
      for (int d = 0; d < Dims; ++d) front.points[d][r] = V::load(rows_.at(d * kRows + r * Width));
    }
    for (Values& each : front.passed) each = V::all(kInfinity);
    front.corner =
        V::shifted(V::all(top == 0 ? 0 : above_[kMargin + start - 1]), V::all(kInfinity));
    front.time = start;
    front.moves = goal == Goal::kPath ? moves_at(top, start) : nullptr;
    return front;
  }

  template <bool AtEdge>
  [[gnu::always_inline]] void advance(Front& front) {
    Values costs[kDepth];
    for (int r = 0; r < kDepth; ++r) {
      costs[r] = cost_of(front, r, 0);
      for (size_t d = 1; d < dims(); ++d) costs[r] += cost_of(front, r, d);
      if constexpr (AtEdge) {
        costs[r] = front.age[r] > front.lifetime[r] ? V::all(kInfinity) : costs[r];
        front.age[r] += 1;
      }
    }
    Values above = V::shifted(V::all(above_[kMargin + front.time]), front.passed[0]);
    Values diagonal = front.corner;
    front.corner = above;
    for (int k = 0; k + 2 < kLag; ++k) front.passed[k] = front.passed[k + 1];
    front.passed[kLag - 2] = front.totals[kDepth - 1];
    for (int r = 0; r < kDepth; ++r) {
      above = V::template total<goal>(costs[r], diagonal, above, front.totals[r], front.moves);
      if constexpr (goal == Goal::kPath) ++front.moves;
      diagonal = front.totals[r];
      front.totals[r] = above;
    }
    above_[kMargin + front.time++ - kLag * (Width - 1)] = above[Width - 1];
  }

  Values cost_of(const Front& front, int r, size_t d) const {
    const Values rows = Dims ? front.points[d][r] : V::load(rows_.at(d * kRows + r * Width));
    return V::squared_gap(rows, V::load(&columns_[place_of(front.time, d)]));
  }

  Path trace_back() const {
    Path path(a_.size + b_.size - 1);
    auto next = path.end();
    for (size_t i = a_.size - 1, j = b_.size - 1; i > 0 || j > 0;) {
      *--next = {static_cast<int32_t>(i), static_cast<int32_t>(j)};
      const IndexPair back = kStepsBack[moves_at(i, j)->of(lane_of(i))];
      i -= back.i, j -= back.j;
    }
    path.erase(path.begin(), next - 1);
    return path;
  }

  Series a_, b_;
  const Band& band_;
  size_t stride_;                // room for every kLag-th column in one dimension
  Buffer<double> rows_;          // the strip's points, a dimension at a time
  std::vector<double> columns_;  // the points of b, at place_of
  std::vector<double> above_;    // the totals in the row above the strip, after a margin
  Buffer<Moves> moves_;
  std::vector<int64_t> origins_;  // where each strip's moves at time 0 would be
};

template <int Width>
Alignment wavefront(Series a, Series b, const Band& band, Goal goal) {
  return specialised<Wavefront, Width>(a.dims, goal)(a, b, band);
}

}  // namespace trodden::dtw
