// One series against several, one in each lane. Unlike in a wavefront, no lane idles at the band's
// edges or in a short series. Cells whose totals are past the limit in every lane cannot be on a
// best path, so each row shrinks to those that are not (Silva and Batista, 2016).
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

template <int Doubles, int Dims, Goal goal>
class Lanes {
  static constexpr bool kRough = goal == Goal::kRoughSum;
  static constexpr int kWidth = kRough ? 2 * Doubles : Doubles;
  using Real = std::conditional_t<kRough, float, double>;
  using V = Vectors<kWidth, Real>;
  using Values = typename V::Values;
  using Counts = typename V::Counts;

 public:
  static void run(Series a, std::span<Comparison> comparisons, size_t window) {
    Lanes lanes(a, comparisons, window);
    size_t i = 0;
    for (; i + kRows <= a.size && lanes.alive(); i += kRows) lanes.fill<kRows>(i);
    for (; i < a.size && lanes.alive(); ++i) lanes.fill<1>(i);
    if (lanes.alive()) lanes.finish(comparisons);
  }

 private:
  // Rows filled together, to hide the latency of one.
  static constexpr int kRows = 4;

  Lanes(Series a, std::span<const Comparison> comparisons, size_t window)
      : a_(a), outer_(a.size, comparisons[0].series.size, window), inner_(outer_) {
    for (size_t lane = 0; lane < kWidth; ++lane) {
      const Comparison& comparison =
          comparisons[std::min(lane, comparisons.size() - 1)];  // spare lanes repeat
      const Diagonals own(a.size, comparison.series.size, window);
      lowest_[lane] = own.lowest, highest_[lane] = own.highest;
      outer_.lowest = std::min(outer_.lowest, own.lowest);
      outer_.highest = std::max(outer_.highest, own.highest);
      inner_.lowest = std::max(inner_.lowest, own.lowest);
      inner_.highest = std::min(inner_.highest, own.highest);
      series_[lane] = &comparison.series;
      limit_[lane] = comparison.limit;
      size_ = std::max<int64_t>(size_, comparison.series.size);
    }
    load_points();
    limit_ = V::min(limit_, cost_of_diagonal());
    above_ = Buffer<Real>((size_ + 1) * kWidth);
    V::store(total_at(-1), Values{});
    for (int64_t j = 0; j < size_; ++j) V::store(total_at(j), V::all(kInfinity));
    if constexpr (goal == Goal::kPath) {
      stride_ = std::min(size_, outer_.highest - outer_.lowest + 2 * kRows);
      moves_ = Buffer<Moves>(a.size * stride_ + size_);
    }
  }

  size_t dims() const { return Dims ? Dims : a_.dims; }
  bool alive() const { return live_begin_ < live_end_; }
  Real* total_at(int64_t j) const { return above_.at((j + 1) * kWidth); }
  Real* column_at(int64_t j) const { return columns_.at(j * dims() * kWidth); }
  const Real* row_at(int64_t i) const { return rows_.at(i * dims()); }

  Real coordinate(double value, size_t d) const {
    return kRough ? value - origin_of(a_)[d] : value;
  }

  // A short series is padded with its last point.
  void load_points() {
    rows_ = Buffer<Real>(a_.size * dims());
    for (size_t i = 0; i < a_.size; ++i) {
      for (size_t d = 0; d < dims(); ++d) {
        *rows_.at(i * dims() + d) = coordinate(a_.values[i * dims() + d], d);
      }
    }
    columns_ = Buffer<Real>(size_ * dims() * kWidth);
    const double* values[kWidth];
    int64_t shortest = size_;
    for (size_t lane = 0; lane < kWidth; ++lane) {
      values[lane] = series_[lane]->values;
      shortest = std::min<int64_t>(shortest, series_[lane]->size);
    }
    Real* to = column_at(0);
    for (size_t k = 0; k < shortest * dims(); ++k) {
      for (const double* from : values) *to++ = coordinate(from[k], k % dims());
    }
    for (size_t j = shortest; to != column_at(size_); ++j) {
      for (size_t d = 0; d < dims(); ++d) {
        for (const Series* b : series_) *to++ = coordinate((*b)[std::min(j, b->size - 1)][d], d);
      }
    }
  }

  Values cost(const Real* point, const Real* column) const {
    Values sum = V::squared_gap(V::all(point[0]), V::load(column));
    for (size_t d = 1; d < dims(); ++d)
      sum += V::squared_gap(V::all(point[d]), V::load(column + d * kWidth));
    return sum;
  }

  // No best path costs more than the one down the diagonal and then along the edge.
  Values cost_of_diagonal() const {
    const int64_t rows = a_.size;
    Values steps{}, total{};
    for (size_t lane = 0; lane < kWidth; ++lane)
      steps[lane] = std::max(a_.size, series_[lane]->size);
    for (int64_t k = 0; k < std::max(rows, size_); ++k, steps -= 1) {
      const Values step = cost(row_at(std::min(k, rows - 1)), column_at(std::min(k, size_ - 1)));
      total = V::template add<goal>(steps > 0 ? step : Values{}, total);
    }
    return total;
  }

  // Fills rows from i on, a column at a time, and leaves the last of them in above_.
  template <int Rows>
  void fill(int64_t i) {
    const int64_t start = std::max({int64_t{0}, live_begin_, i + outer_.lowest});
    const int64_t end = std::min(size_, i + Rows + outer_.highest);
    Column<Rows> column(*this, i, start);
    const int64_t sure_end = std::min(end, live_end_ + Rows);
    while (column.j < std::min(sure_end, i + Rows - 1 + inner_.lowest))
      column.template fill<true>();
    const int64_t inner_end = std::min(sure_end, i + inner_.highest + 1);
    while (column.j < inner_end) column.template fill<false>();
    while (column.j < sure_end || (column.j < end && column.alive())) column.template fill<true>();
    keep_live(start, column.j);
  }

  // The cells of some rows in one column, as it moves to the right.
  template <int Rows>
  struct Column {
    const Lanes& lanes;
    int64_t i, j, stride;
    const Real* values;
    Real* above_row;
    Moves* moves;
    Values corner, totals[Rows];
    Real points[Rows * std::max(Dims, 1)];  // a copy stays in registers

    Column(const Lanes& lanes, int64_t i, int64_t j)
        : lanes(lanes),
          i(i),
          j(j),
          stride(lanes.stride_),
          values(lanes.column_at(j)),
          above_row(lanes.total_at(j)),
          moves(lanes.moves_.at(i * lanes.stride_)),
          corner(V::load(above_row - kWidth)) {
      V::store(above_row - kWidth, V::all(kInfinity));
      for (Values& total : totals) total = V::all(kInfinity);
      for (int k = 0; k < Rows * Dims; ++k) points[k] = lanes.row_at(i)[k];
    }

    template <bool AtEdge>
    [[gnu::always_inline]] void fill() {
      Values costs[Rows];
      for (int r = 0; r < Rows; ++r) {
        costs[r] = lanes.cost(Dims ? points + r * Dims : lanes.row_at(i + r), values);
        if constexpr (AtEdge) costs[r] = lanes.within_window(costs[r], j - i - r);
      }
      Values above = V::load(above_row), diagonal = corner;
      corner = above;
      for (int r = 0; r < Rows; ++r) {
        above = V::template total<goal>(costs[r], diagonal, above, totals[r],
                                        goal == Goal::kPath ? moves + r * stride + j : nullptr);
        diagonal = totals[r];
        totals[r] = above;
      }
      V::store(above_row, above);
      ++j, values += lanes.dims() * kWidth, above_row += kWidth;
    }

    bool alive() const {
      Values least = totals[0];
      for (const Values& total : totals) least = V::min(least, total);
      return !V::all_less(lanes.limit_, least);
    }
  };

  Values within_window(Values cost, int64_t diagonal) const {
    return typename V::Count(diagonal) - lowest_ > highest_ - lowest_ ? V::all(kInfinity) : cost;
  }

  void keep_live(int64_t begin, int64_t end) {
    while (begin < end && V::all_less(limit_, V::load(total_at(begin)))) ++begin;
    while (begin < end && V::all_less(limit_, V::load(total_at(end - 1)))) --end;
    live_begin_ = begin, live_end_ = end;
  }

  void finish(std::span<Comparison> comparisons) const {
    for (size_t lane = 0; lane < comparisons.size(); ++lane) {
      const double total = total_at(series_[lane]->size - 1)[lane];
      if (total <= comparisons[lane].limit) comparisons[lane].best.cost = total;
    }
    if constexpr (goal == Goal::kPath) trace_back(comparisons);
  }

  // The lanes step back in turn, so that none waits for its own last step.
  void trace_back(std::span<Comparison> comparisons) const {
    const int64_t cells_back[] = {stride_ + 1, 1, stride_, stride_};
    const size_t room = a_.size + size_;
    const Buffer<IndexPair> steps(kWidth * room);
    int64_t cell[kWidth] = {};
    IndexPair* step[kWidth];
    for (size_t lane = 0; lane < comparisons.size(); ++lane) {
      const IndexPair last{static_cast<int32_t>(a_.size - 1),
                           static_cast<int32_t>(series_[lane]->size - 1)};
      *(step[lane] = steps.at((lane + 1) * room - 1)) = last;
      cell[lane] = last.i * stride_ + last.j;
    }
    for (bool walking = true; std::exchange(walking, false);) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kWidth; ++lane) {
        if (cell[lane] == 0) continue;
        const size_t move = moves_.at(cell[lane])->of(lane);
        const IndexPair from = *step[lane], back = kStepsBack[move];
        *--step[lane] = {from.i - back.i, from.j - back.j};
        cell[lane] -= cells_back[move];
        walking = true;
      }
    }
    for (size_t lane = 0; lane < comparisons.size(); ++lane) {
      comparisons[lane].best.path.assign(step[lane], steps.at((lane + 1) * room));
    }
  }

  Series a_;
  const Series* series_[kWidth];
  Diagonals outer_, inner_;  // in the window of some lane, and of every lane
  Counts lowest_{}, highest_{};
  Values limit_{};
  int64_t size_ = 0;                        // of the longest series
  Buffer<Real> rows_;                       // the points of a
  Buffer<Real> columns_;                    // the series' points, lane by lane within each number
  Buffer<Real> above_;                      // the totals in the last row filled, from column -1
  int64_t live_begin_ = -1, live_end_ = 0;  // its columns that are within the limit in some lane
  Buffer<Moves> moves_;                     // those of cell (i, j) are at i * stride_ + j
  int64_t stride_ = 0;
};

template <int Doubles>
void lanes(Series a, std::span<Comparison> comparisons, size_t window, Goal goal) {
  const auto run = goal == Goal::kRoughSum ? specialised<Lanes, Doubles, Goal::kRoughSum>(a.dims)
                                           : specialised<Lanes, Doubles>(a.dims, goal);
  run(a, comparisons, window);
}

}  // namespace trodden::dtw
