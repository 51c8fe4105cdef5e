// The recurrence on a vector of cells, for a register of Width doubles.
#pragma once

#include "kernels.hpp"

namespace trodden::dtw {

// Aligned like its items, so that it may be read from anywhere in an array of them.
template <class Item, int Width>
struct Register {
  typedef Item Type __attribute__((vector_size(Width * sizeof(Item)), aligned(sizeof(Item))));
};

template <int Width>
struct Vectors {
  using Values = typename Register<double, Width>::Type;
  using Bits = typename Register<uint64_t, Width>::Type;

  static Values all(double value) { return value - Values{}; }
  static Values load(const double* from) { return *reinterpret_cast<const Values*>(from); }
  static void store(double* to, Values values) { *reinterpret_cast<Values*>(to) = values; }
  static void store(uint64_t* to, Bits bits) { *reinterpret_cast<Bits*>(to) = bits; }
  static Values min(Values a, Values b) { return a < b ? a : b; }
  static Values max(Values a, Values b) { return a > b ? a : b; }
  static Values square(Values a) { return a * a; }

  static bool any_within(Values values, Values limits) {
#ifdef __x86_64__
    if constexpr (Width == 8) return _mm512_cmp_pd_mask(values, limits, _CMP_LE_OQ);
    if constexpr (Width == 4) return _mm256_movemask_pd(_mm256_cmp_pd(values, limits, _CMP_LE_OQ));
#endif
    return (values[0] <= limits[0]) | (values[Width - 1] <= limits[Width - 1]);
  }

  // The last lane of `before`, then all of `values` but its last.
  static Values shifted(Values before, Values values) {
    return shifted(before, values, std::make_index_sequence<Width>());
  }

  template <size_t... Lane>
  static Values shifted(Values before, Values values, std::index_sequence<Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(before, values, (Lane + Width - 1)...);
#else
    return __builtin_shuffle(before, values, Bits{(Lane + Width - 1)...});
#endif
  }

  template <Goal goal>
  static Values add(Values cost, Values total) {
    return goal == Goal::kLargest ? max(cost, total) : cost + total;
  }

  // A cell's total, from its own cost and its neighbours' totals. For a path, the move is noted in
  // `moves` at the place of the bit `slot`. Ties go to the diagonal, then to the cell above.
  template <Goal goal>
  static Values total(Values cost, Values diagonal, Values above, Values left, Bits& moves,
                      Bits slot) {
    const Values upper = min(above, diagonal);
    if constexpr (goal == Goal::kPath) {
      moves = above < diagonal ? moves | slot : moves;
      moves = left < upper ? moves | (slot + slot) : moves;
    }
    return add<goal>(cost, min(left, upper));
  }
};

// Kernel<Width, Dims, goal>::run for a goal and a number of dimensions known only at run time. One
// and two dimensions get code of their own; Dims is 0 for any other number.
template <template <int, int, Goal> class Kernel, int Width, Goal goal>
auto specialised(size_t dims) {
  if (dims == 1) return Kernel<Width, 1, goal>::run;
  return dims == 2 ? Kernel<Width, 2, goal>::run : Kernel<Width, 0, goal>::run;
}

template <template <int, int, Goal> class Kernel, int Width>
auto specialised(size_t dims, Goal goal) {
  if (goal == Goal::kSum) return specialised<Kernel, Width, Goal::kSum>(dims);
  if (goal == Goal::kPath) return specialised<Kernel, Width, Goal::kPath>(dims);
  return specialised<Kernel, Width, Goal::kLargest>(dims);
}

}  // namespace trodden::dtw
