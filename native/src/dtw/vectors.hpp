// The recurrence on a vector of cells, for a register of Width numbers.
#pragma once

#include "kernels.hpp"

namespace trodden::dtw {

template <class Item, int Width>
struct Register {
  typedef Item Type __attribute__((vector_size(Width * sizeof(Item))));

  // The same, anywhere in an array of items.
  struct [[gnu::packed, gnu::may_alias]] InArray {
    Type items;
  };
  static Type load(const Item* from) { return reinterpret_cast<const InArray*>(from)->items; }
  static void store(Item* to, Type items) { reinterpret_cast<InArray*>(to)->items = items; }
};

// How the cells of a vector were reached, a bit for each lane. Above overrides left; with neither,
// it was along the diagonal. These are no character type, which could alias the totals.
struct Moves {
  enum Mask : uint8_t {} from_above, from_left;

  // An index into kStepsBack.
  size_t of(size_t lane) const { return (from_above >> lane & 1) * 2 + (from_left >> lane & 1); }
};

inline constexpr IndexPair kStepsBack[] = {{1, 1}, {0, 1}, {1, 0}, {1, 0}};

template <int Width, class Real = double>
struct Vectors : Register<Real, Width> {
  static constexpr bool kDouble = std::is_same_v<Real, double>;
  using Count = std::conditional_t<kDouble, uint64_t, uint32_t>;
  using Values = typename Register<Real, Width>::Type;
  using Counts = typename Register<Count, Width>::Type;

  static Values all(Real value) { return value - Values{}; }
  static Values max(Values a, Values b) { return a > b ? a : b; }
  static Values square(Values a) { return a * a; }

  // With AVX2 the adders are the bottleneck, so the multipliers subtract. As b is multiplied by
  // one, the result is that of a plain subtraction.
  static Values squared_gap(Values a, Values b) {
#ifdef __x86_64__
    if constexpr (sizeof(Values) == 32 && kDouble) return square(_mm256_fnmadd_pd(b, all(1), a));
    if constexpr (sizeof(Values) == 32 && !kDouble) return square(_mm256_fnmadd_ps(b, all(1), a));
#endif
    return square(a - b);
  }

  // Totals are never negative, so they are in the order of their bits. AVX-512 has a minimum of
  // integers, which leaves the floating-point adders free.
  static Values min(Values a, Values b) {
    if constexpr (sizeof(Values) == 64)
      return Values(Counts(a) < Counts(b) ? Counts(a) : Counts(b));
    return a < b ? a : b;
  }

  // A bit for each lane in which the total a < b. AVX2 takes the sign of a difference of integers,
  // again to spare the adders.
  static unsigned less(Values a, Values b) {
#ifdef __x86_64__
    if constexpr (kDouble) {
      if constexpr (Width == 8) return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
      if constexpr (Width == 4) return _mm256_movemask_pd(Values(Counts(a) - Counts(b)));
      if constexpr (Width == 2) return _mm_movemask_pd(_mm_cmplt_pd(a, b));
    } else {
      if constexpr (Width == 16) return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
      if constexpr (Width == 8) return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
      if constexpr (Width == 4) return _mm_movemask_ps(_mm_cmplt_ps(a, b));
    }
#else
    const auto is_less = a < b;
    unsigned bits = 0;
    for (int lane = 0; lane < Width; ++lane) bits |= is_less[lane] & 1 << lane;
    return bits;
#endif
  }

  static bool all_less(Values a, Values b) { return less(a, b) == (1 << Width) - 1; }

  // The last lane of `before`, then all of `values` but its last.
  static Values shifted(Values before, Values values) {
    return lanes_from<Width - 1>(before, values, std::make_index_sequence<Width>());
  }

  // All of `values` but its first lane, then the first of `after`.
  static Values unshifted(Values values, Values after) {
    return lanes_from<1>(values, after, std::make_index_sequence<Width>());
  }

  template <size_t First, size_t... Lane>
  static Values lanes_from(Values a, Values b, std::index_sequence<Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, (First + Lane)...);
#else
    return __builtin_shuffle(a, b, Counts{(First + Lane)...});
#endif
  }

  template <Goal goal>
  static Values add(Values cost, Values total) {
    return goal == Goal::kLargest ? max(cost, total) : cost + total;
  }

  // A cell's total, from its own cost and its neighbours' totals. For a path, it notes the
  // moves. Ties go to the diagonal, then to the left, as in Petitjean's code.
  template <Goal goal>
  static Values total(Values cost, Values diagonal, Values above, Values left, Moves* moves) {
    const Values earlier = min(left, diagonal);
    if constexpr (goal == Goal::kPath) {
      volatile Moves* noted = moves;  // or the compiler merges the bytes, which is slower
      noted->from_left = Moves::Mask(less(left, diagonal));
      noted->from_above = Moves::Mask(less(above, earlier));
    }
    return add<goal>(cost, min(above, earlier));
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
