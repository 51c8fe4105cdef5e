#include <cmath>

#include "../clones.hpp"
#include "../dtw/vectors.hpp"
#include "trodden/shapes.hpp"

namespace trodden::shapes {
namespace {

// Variation below this share of a series' level is rounding: a few units in a float's last place.
constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();

// Four sums run side by side on every processor, so that they round alike.
using Four = dtw::Register<double, 4>;

// Of term(value) for each value in the row, starting from zero. Both take numbers and vectors.
template <class Combine, class Term>
double reduced(std::span<const double> row, Combine combine, Term term) {
  Four::Type even{}, odd{};
  size_t i = 0;
  for (; i + 8 <= row.size(); i += 8) {
    even = combine(even, term(Four::load(&row[i])));
    odd = combine(odd, term(Four::load(&row[i + 4])));
  }
  even = combine(even, odd);
  double result = combine(combine(even[0], even[1]), combine(even[2], even[3]));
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
