// One pair at a time. Cells on an anti-diagonal are independent, so a strip of rows, one in each
// lane, sweeps the band with each row a column behind the one above: at time t, row r of the strip
// is at column t - r. The front stays in registers; only the strip's last row goes to memory.
#pragma once

#include "vectors.hpp"

namespace trodden::dtw {

template <int Width, int Dims, Goal goal>
class Wavefront : Vectors<Width> {
 public:
  static Alignment run(Series a, Series b, const Band& band) {
    Wavefront front(a, b, band);
    Alignment best;
    for (size_t top = 0; top < a.size; top += kRows) best.cost = front.sweep(top);
    if constexpr (goal == Goal::kPath) best.path = front.path();
    return best;
  }

 private:
  using V = Vectors<Width>;
  using Values = typename V::Values;
  using Bits = typename V::Bits;

  // Enough independent vectors to hide the latency of one.
  static constexpr int kVectors = 4;
  static constexpr int kRows = kVectors * Width;

  struct Front {
    Values totals[kVectors], diagonal[kVectors];
  };

  // Where a strip's moves begin, and at what time.
  struct Strip {
    size_t word, start;
  };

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
    size_t words = 0;
    strips_.reserve(a_.size / kRows + 1);
    for (size_t top = 0; top < a_.size; top += kRows) {
      const size_t start = band_[top].first;
      strips_.push_back({words, start});
      words += (end_time(top) - start + kMovesPerWord - 1) / kMovesPerWord * kRows;
    }
    if (words * sizeof(uint64_t) > kMostBytesForMoves) {
      throw TooManyCells("a warp path between these series would need more than a gigabyte");
    }
    moves_.resize(words);
  }

  void load_rows(size_t top) {
    for (size_t r = 0; r < kRows; ++r) {
      const size_t i = std::min(top + r, a_.size - 1);
      for (size_t d = 0; d < dims(); ++d) rows_[d * kRows + r] = a_[i][d];
      enters_[r] = band_[i].first + static_cast<int32_t>(r);
      leaves_[r] = band_[i].last + static_cast<int32_t>(r);
    }
  }

  // Fills the strip whose first row is `top`, and returns the total in its last cell.
  double sweep(size_t top) {
    load_rows(top);
    const size_t start = band_[top].first, end = end_time(top);
    Front front;
    for (int v = 0; v < kVectors; ++v) front.totals[v] = front.diagonal[v] = V::all(kInfinity);
    front.diagonal[0][0] = top == 0 ? 0 : above_[kRows + start - 1];
    for (size_t time = start; time < end; time += kMovesPerWord) {
      const size_t until = std::min(end, time + kMovesPerWord);
      const bool inside = time >= enters_[kRows - 1] && until - 1 <= leaves_[0];
      front = inside ? advance<false>(front, time, until) : advance<true>(front, time, until);
    }
    const size_t last = height(top) - 1;
    return front.totals[last / Width][last % Width];
  }

  template <bool AtEdge>
  Front advance(Front front, size_t time, size_t until) {
    const double* __restrict rows = rows_.data();
    const double* __restrict columns = reversed_.data() + place_of(time);
    double* __restrict above_row = above_.data() + kRows;
    Bits moves[kVectors] = {}, slot = Bits{} + 1;
    for (Values now = V::all(time); time < until; ++time, --columns, now += 1, slot <<= 2) {
      Values before = V::all(above_row[time]);
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        Values cost = costs(rows + v * Width, columns + v * Width);
        if constexpr (AtEdge) {
          cost = now < V::load(enters_ + v * Width) ? V::all(kInfinity) : cost;
          cost = now > V::load(leaves_ + v * Width) ? V::all(kInfinity) : cost;
        }
        const Values left = front.totals[v], above = V::shifted(before, left);
        front.totals[v] =
            V::template total<goal>(cost, front.diagonal[v], above, left, moves[v], slot);
        front.diagonal[v] = above;
        before = left;
      }
      *(above_row + time - (kRows - 1)) = front.totals[kVectors - 1][Width - 1];
    }
    if constexpr (goal == Goal::kPath) {
      for (int v = 0; v < kVectors; ++v, written_ += Width) V::store(&moves_[written_], moves[v]);
    }
    return front;
  }

  Values costs(const double* rows, const double* columns) const {
    Values sum = V::square(V::load(rows) - V::load(columns));
    for (size_t d = 1; d < dims(); ++d) {
      sum += V::square(V::load(rows + d * kRows) - V::load(columns + d * stride_));
    }
    return sum;
  }

  Path path() const {
    return trace_back(a_.size, b_.size, [this](size_t i, size_t j) {
      const Strip strip = strips_[i / kRows];
      const size_t row = i % kRows, age = j + row - strip.start;
      return moves_[strip.word + age / kMovesPerWord * kRows + row] >> (age % kMovesPerWord * 2);
    });
  }

  Series a_, b_;
  const Band& band_;
  size_t stride_;
  std::vector<double> rows_;              // the strip's points, a dimension at a time
  std::vector<double> reversed_;          // b likewise, backwards, with a margin at both ends
  std::vector<double> above_;             // the totals in the row above the strip, with a margin
  double enters_[kRows], leaves_[kRows];  // the first and last time that each row is in the band
  std::vector<Strip> strips_;
  std::vector<uint64_t> moves_;
  size_t written_ = 0;
};

template <int Width>
Alignment wavefront(Series a, Series b, const Band& band, Goal goal) {
  return specialised<Wavefront, Width>(a.dims, goal)(a, b, band);
}

}  // namespace trodden::dtw
