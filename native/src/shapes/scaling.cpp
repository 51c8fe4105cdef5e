#include <cmath>

#include "../clones.hpp"
#include "../dtw/vectors.hpp"
#include "trodden/shapes.hpp"

namespace trodden::shapes {
namespace {

// Variation below this share of a series' level is rounding: a few units in a float's last place.
constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();

// Without AVX, a function passes a wider vector in another way, so the clones could not share one.
using Two = dtw::Register<double, 2>;

// Of term(value) for each value in the row, starting from zero. Both take numbers and vectors.
template <class Combine, class Term>
double reduced(std::span<const double> row, Combine combine, Term term) {
  Two::Type sums[4] = {};  // side by side, so that none waits for the last
  size_t i = 0;
  for (; i + 8 <= row.size(); i += 8) {
    for (size_t k = 0; k < 4; ++k) sums[k] = combine(sums[k], term(Two::load(&row[i + 2 * k])));
  }
  const Two::Type both = combine(combine(sums[0], sums[1]), combine(sums[2], sums[3]));
  double result = combine(both[0], both[1]);
  for (; i < row.size(); ++i) result = combine(result, term(row[i]));
  return result;
}

// Whether there are any changes.
bool to_unit_changes(std::span<double> row) {
  const double first = row[0];
  const auto max = [](auto a, auto b) { return a > b ? a : b; };
  const double largest = reduced(row, max, [&](auto x) { return max(x - first, first - x); });
  const bool varies = largest > kRounding * std::abs(first);
  for (double& value : row) value = varies ? (value - first) / largest : 0;
  return varies;
}

}  // namespace

TRODDEN_ALSO_AVX2 void scale_changes(std::span<double> rows, size_t points) {
  for (size_t at = 0; at < rows.size(); at += points) to_unit_changes(rows.subspan(at, points));
}

TRODDEN_ALSO_AVX2 void standardise(std::span<double> rows, size_t points) {
  for (size_t at = 0; at < rows.size(); at += points) {
    const std::span<double> row = rows.subspan(at, points);
    if (!to_unit_changes(row)) continue;
    const double mean = reduced(row, std::plus(), [](auto x) { return x; }) / points;
    const double squares =
        reduced(row, std::plus(), [=](auto x) { return (x - mean) * (x - mean); });
    const double scale = std::sqrt(points / squares);
    for (double& value : row) value = (value - mean) * scale;
  }
}

}  // namespace trodden::shapes
