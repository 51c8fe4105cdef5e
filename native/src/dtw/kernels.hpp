// What the vectorised kernels take and give. Each instruction set has its own copy of them.
#pragma once

// The kernels' standard headers come in here, before any instruction set is switched on, so that
// the linker never picks a copy of a standard function that this processor cannot run.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "trodden/dtw.hpp"

namespace trodden::dtw {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

enum class Goal {
  kSum,       // the least sum of squared distances along a path
  kPath,      // that, and the path
  kRoughSum,  // the sum in float32, which fills twice the lanes
  kLargest,   // the least largest squared distance along a path: Fréchet's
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
// A path takes no limit.
struct Comparison {
  Series series;
  double limit = kInfinity;
  Alignment best = {};
};

// The cells of two series of 46,000 points. Their moves take 0.5 GB with AVX-512, and 2 GB at most.
inline constexpr size_t kMostCellsForPath = size_t{1} << 31;

// The point from which float32 coordinates are measured, so that an offset costs no precision.
inline const double* origin_of(Series a) { return a[a.size / 2]; }

// Uninitialised items that start on a cache line: a vector across two lines costs two loads.
template <class Item>
class Buffer {
 public:
  explicit Buffer(size_t size = 0)
      : items_(std::make_unique_for_overwrite<Item[]>(size + kLine / sizeof(Item))),
        start_(items_.get() + -reinterpret_cast<uintptr_t>(items_.get()) % kLine / sizeof(Item)) {}

  Item* at(size_t index) const { return start_ + index; }

 private:
  static constexpr size_t kLine = 64;
  std::unique_ptr<Item[]> items_;
  Item* start_;
};

// On the cost of the best path.
struct Bounds {
  double lower, upper;
};

struct Kernels {
  // One pair, within any band that holds a path.
  Alignment (*wavefront)(Series a, Series b, const Band& band, Goal goal);
  // The least sum for one pair within a window.
  double (*antidiagonals)(Series a, Series b, Diagonals window);
  // One series against up to `width(goal)` others, within a window.
  void (*lanes)(Series a, std::span<Comparison> comparisons, size_t window, Goal goal);
  // Against a query of the same length, whose values within the window lie from low to high.
  Bounds (*bounds)(Series series, const double* query, const double* low, const double* high);
  double (*largest_magnitude)(Series series);
  size_t doubles;  // in a register

  size_t width(Goal goal) const { return goal == Goal::kRoughSum ? 2 * doubles : doubles; }
};

extern const Kernels kBaseline, kAvx2, kAvx512;

// Those of the instruction set in use.
const Kernels& kernels();

}  // namespace trodden::dtw
