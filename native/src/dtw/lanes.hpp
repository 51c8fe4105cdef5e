// One series against several, one in each lane. Unlike a wavefront, no lane idles at the band's
// edges or in a short series. Cells whose totals are past the limit in every lane cannot be on a
// best path, so each row shrinks to those that are not (Silva and Batista, 2016).
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

template <int Width, int Dims, Goal goal>
class Lanes {
 public:
  static void run(Series a, std::span<Match> matches, size_t window) {
    Lanes lanes(a, matches, window);
    size_t i = 0;
    for (; i + kRows <= a.size && lanes.alive(); i += kRows) lanes.fill<kRows>(i);
    for (; i < a.size && lanes.alive(); ++i) lanes.fill<1>(i);
    if (!lanes.alive()) return;
    for (size_t lane = 0; lane < matches.size(); ++lane) lanes.finish(matches[lane], lane);
  }

 private:
  using V = Vectors<Width>;
  using Values = typename V::Values;
  using Bits = typename V::Bits;

  // Rows filled together, to hide the latency of one.
  static constexpr int kRows = 4;

  Lanes(Series a, std::span<const Match> matches, size_t window)
      : a_(a), outer_(a.size, matches[0].series.size, window), inner_(outer_) {
    // Spare lanes repeat the last series.
    const auto in_lane = [&](size_t lane) -> auto& {
      return matches[std::min(lane, matches.size() - 1)];
    };
    for (size_t lane = 0; lane < Width; ++lane) {
      const Match& match = in_lane(lane);
      const Diagonals own(a.size, match.series.size, window);
      lowest_[lane] = own.lowest, highest_[lane] = own.highest;
      outer_.lowest = std::min(outer_.lowest, own.lowest);
      outer_.highest = std::max(outer_.highest, own.highest);
      inner_.lowest = std::max(inner_.lowest, own.lowest);
      inner_.highest = std::min(inner_.highest, own.highest);
      sizes_[lane] = match.series.size;
      limit_[lane] = match.limit;
      size_ = std::max<int64_t>(size_, match.series.size);
    }
    columns_.resize(size_ * dims() * Width);
    for (size_t lane = 0; lane < Width; ++lane) interleave(in_lane(lane).series, lane);
    limit_ = V::min(limit_, cost_of_diagonal());
    above_.assign((size_ + 1) * Width, kInfinity);
    V::store(total_at(-1), Values{});
    if constexpr (goal == Goal::kPath) make_room_for_moves();
  }

  size_t dims() const { return Dims ? Dims : a_.dims; }
  bool alive() const { return live_begin_ < live_end_; }
  double* total_at(int64_t j) { return above_.data() + (j + 1) * Width; }

  // A short series is padded with its last point.
  void interleave(Series b, size_t lane) {
    double* to = columns_.data() + lane;
    for (size_t k = 0; k < b.size * dims(); ++k, to += Width) *to = b.values[k];
    for (size_t k = b.size * dims(); k < size_ * dims(); ++k, to += Width) {
      *to = *(to - dims() * Width);
    }
  }

  Values cost(const double* point, const double* column) const {
    Values sum = V::square(point[0] - V::load(column));
    for (size_t d = 1; d < dims(); ++d) sum += V::square(point[d] - V::load(column + d * Width));
    return sum;
  }

  // No best path costs more than the one down the diagonal and then along the edge.
  Values cost_of_diagonal() const {
    const int64_t rows = a_.size;
    const Values steps = V::max(sizes_, V::all(rows));
    Values total{};
    for (int64_t k = 0; k < std::max(rows, size_); ++k) {
      const double* column = &columns_[std::min(k, size_ - 1) * dims() * Width];
      const Values step = cost(a_[std::min(k, rows - 1)], column);
      total = V::template add<goal>(V::all(k) < steps ? step : Values{}, total);
    }
    return total;
  }

  void make_room_for_moves() {
    const int64_t widest = std::min(size_, outer_.highest - outer_.lowest + kRows);
    words_per_row_ = (widest + kMovesPerWord - 1) / kMovesPerWord;
    moves_ = std::make_unique_for_overwrite<uint64_t[]>(a_.size * words_per_row_ * Width);
    starts_.resize(a_.size);
  }

  // Fills rows from i on, a column at a time, and leaves the last of them in above_.
  template <int Rows>
  void fill(int64_t i) {
    const int64_t start = std::max({int64_t{0}, live_begin_, i + outer_.lowest});
    const int64_t end = std::min(size_, i + Rows + outer_.highest);
    const int64_t inner_first = i + Rows - 1 + inner_.lowest, inner_last = i + inner_.highest;
    const int64_t live_end = live_end_;
    const double* __restrict points = a_[i];
    const double* __restrict column = columns_.data() + start * dims() * Width;
    double* __restrict totals = total_at(start);
    Values left[Rows], corner = V::load(totals - Width);
    V::store(totals - Width, V::all(kInfinity));
    for (Values& total : left) total = V::all(kInfinity);

    int64_t j = start;
    for (size_t word = 0; j < end; ++word) {
      Bits moves[Rows] = {}, slot = Bits{} + 1;
      const int64_t until = goal == Goal::kPath ? std::min(end, j + kMovesPerWord) : end;
      bool spent = false;
      for (; j < until && !spent; ++j, column += dims() * Width, totals += Width, slot <<= 2) {
        Values costs[Rows];
        for (int r = 0; r < Rows; ++r) costs[r] = cost(points + r * dims(), column);
        if (j < inner_first || j > inner_last) [[unlikely]] {
          for (int r = 0; r < Rows; ++r) costs[r] = within_window(costs[r], j - i - r);
        }
        Values above = V::load(totals), diagonal = std::exchange(corner, above);
        for (int r = 0; r < Rows; ++r) {
          above = V::template total<goal>(costs[r], diagonal, above, left[r], moves[r], slot);
          diagonal = std::exchange(left[r], above);
        }
        V::store(totals, above);
        if (j >= live_end) [[unlikely]] {
          for (int r = 0; r < Rows - 1; ++r) above = V::min(above, left[r]);
          spent = !V::any_within(above, limit_);
        }
      }
      if constexpr (goal == Goal::kPath) {
        for (int r = 0; r < Rows; ++r) V::store(word_at(i + r, word), moves[r]);
      }
      if (spent) break;
    }
    if constexpr (goal == Goal::kPath) std::fill_n(&starts_[i], Rows, start);
    keep_live(start, j);
  }

  Values within_window(Values cost, double diagonal) const {
    cost = V::all(diagonal) < lowest_ ? V::all(kInfinity) : cost;
    return V::all(diagonal) > highest_ ? V::all(kInfinity) : cost;
  }

  void keep_live(int64_t begin, int64_t end) {
    const auto dead = [&](int64_t j) { return !V::any_within(V::load(total_at(j)), limit_); };
    while (begin < end && dead(begin)) ++begin;
    while (begin < end && dead(end - 1)) --end;
    live_begin_ = begin, live_end_ = end;
  }

  uint64_t* word_at(size_t i, size_t word) { return &moves_[(i * words_per_row_ + word) * Width]; }

  void finish(Match& match, size_t lane) {
    const double total = total_at(match.series.size - 1)[lane];
    if (total > match.limit) return;
    match.best.cost = total;
    if constexpr (goal == Goal::kPath) {
      match.best.path = trace_back(a_.size, match.series.size, [&](size_t i, size_t j) {
        const size_t age = j - starts_[i];
        return word_at(i, age / kMovesPerWord)[lane] >> (age % kMovesPerWord * 2);
      });
    }
  }

  Series a_;
  Diagonals outer_, inner_;  // in the window of some lane, and of every lane
  Values lowest_{}, highest_{}, sizes_{}, limit_{};
  int64_t size_ = 0;                        // of the longest series
  std::vector<double> columns_;             // the series' points, lane by lane within each number
  std::vector<double> above_;               // the totals in the last row filled, from column -1
  int64_t live_begin_ = -1, live_end_ = 0;  // its columns that are within the limit in some lane
  std::unique_ptr<uint64_t[]> moves_;
  std::vector<int64_t> starts_;  // the column of each row's first move
  size_t words_per_row_ = 0;
};

template <int Width>
void lanes(Series a, std::span<Match> matches, size_t window, Goal goal) {
  specialised<Lanes, Width>(a.dims, goal)(a, matches, window);
}

}  // namespace trodden::dtw
