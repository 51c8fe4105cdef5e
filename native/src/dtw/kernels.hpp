// What the vectorised kernels take and give. Each instruction set has its own copy of them.
#pragma once

// The kernels' standard headers come in here, before any instruction set is switched on, so that
// the linker never picks a copy of a standard function that this processor cannot run.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "trodden/dtw.hpp"

namespace trodden::dtw {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum class Goal {
  kSum,      // the least sum of squared distances along a path
  kPath,     // that, and the path
  kLargest,  // the least largest squared distance along a path: Fréchet's
};

// The columns that a row may use, both included. Neither end falls from one row to the next.
struct Columns {
  int32_t first, last;
};
using Band = std::vector<Columns>;

// The least and the greatest j - i that a window allows.
struct Diagonals {
  int64_t lowest, highest;

  Diagonals(int64_t rows, int64_t columns, int64_t window)
      : lowest(std::max(1 - rows, std::min<int64_t>(0, columns - rows) - window)),
        highest(std::min(columns - 1, std::max<int64_t>(0, columns - rows) + window)) {}
};

struct Alignment {
  double cost = kInfinity;
  Path path;
};

// A series to align with another. If that would cost more than the limit, `best` may stay infinite.
struct Match {
  Series series;
  double limit = kInfinity;
  Alignment best = {};
};

// How a cell was reached takes two bits. With neither set, it was along the diagonal.
inline constexpr uint64_t kFromAbove = 1, kFromLeft = 2;
inline constexpr int kMovesPerWord = 32;
// Enough for all the cells of two series of 65,000 points.
inline constexpr size_t kMostBytesForMoves = size_t{1} << 30;

// Walks back from the last cell. The low bits of move_at(i, j) say how that cell was reached.
template <class MoveAt>
Path trace_back(size_t rows, size_t columns, MoveAt move_at) {
  Path path(rows + columns - 1);
  auto step = path.end();
  size_t i = rows - 1, j = columns - 1;
  while (true) {
    *--step = {static_cast<int32_t>(i), static_cast<int32_t>(j)};
    if (i == 0 && j == 0) break;
    const uint64_t move = move_at(i, j) & (kFromAbove | kFromLeft);
    i -= move < kFromLeft;
    j -= move != kFromAbove;
  }
  path.erase(path.begin(), step);
  return path;
}

struct Kernels {
  // One pair, within any band that holds a path.
  Alignment (*wavefront)(Series a, Series b, const Band& band, Goal goal);
  // One series against up to `width` others, within a window.
  void (*lanes)(Series a, std::span<Match> matches, size_t window, Goal goal);
  double (*largest_magnitude)(Series series);
  size_t width;
};

extern const Kernels kBaseline, kAvx2, kAvx512;

// Those of the instruction set in use.
const Kernels& kernels();

}  // namespace trodden::dtw
