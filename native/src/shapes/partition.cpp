#include "partition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace trodden::shapes {
namespace {

// With fewer, an unlucky seed gives a clearly worse inertia; more gain little.
constexpr size_t kSeedings = 6;

// An index, as likely as its square. The standard distributions differ between libraries.
size_t drawn(std::span<const double> distances, std::mt19937_64& random) {
  const double total =
      std::inner_product(distances.begin(), distances.end(), distances.begin(), 0.0);
  double rest = std::ldexp(random(), -64) * total;
  size_t index = 0;
  while (index + 1 < distances.size() && (rest -= distances[index] * distances[index]) > 0) ++index;
  return index;
}

Seeding seeded(size_t count, size_t k, std::mt19937_64& random, const TableOf& table_of) {
  std::vector<size_t> seeds{random() % count}, draws(2 + static_cast<size_t>(std::log(k)));
  Table chosen = table_of(seeds);  // each row has the distances to the nearest seed so far
  std::vector<double> nearest = chosen.distances;
  while (seeds.size() < k) {
    for (size_t& draw : draws) draw = drawn(nearest, random);
    Table tried = table_of(draws);
    for (size_t draw = 0; draw < draws.size(); ++draw) {
      std::ranges::transform(tried.row(draw), nearest, tried.row(draw).begin(), std::ranges::min);
    }
    const size_t best = dtw::by_centrality(tried.distances, count)[0];
    nearest.assign(tried.row(best).begin(), tried.row(best).end());
    seeds.push_back(draws[best]);
    chosen.distances.insert(chosen.distances.end(), nearest.begin(), nearest.end());
  }
  return {seeds, assigned(chosen)};
}

}  // namespace

Labels assigned(const Table& table) {
  Labels labels(table.count);
  std::vector<size_t> sizes(table.centres());
  for (size_t k = 0; k < table.count; ++k) {
    for (size_t centre = 1; centre < sizes.size(); ++centre) {
      if (table.at(centre, k) < table.at(labels[k], k)) labels[k] = centre;
    }
    ++sizes[labels[k]];
  }
  for (size_t centre = 0; centre < sizes.size(); ++centre) {
    if (sizes[centre] > 0) continue;
    const auto loss = [&](size_t k) {
      return sizes[labels[k]] > 1 ? table.at(centre, k) - table.at(labels[k], k) : INFINITY;
    };
    size_t taken = 0;
    for (size_t k = 1; k < table.count; ++k) {
      if (loss(k) < loss(taken)) taken = k;
    }
    --sizes[labels[taken]];
    labels[taken] = centre;
    ++sizes[centre];
  }
  return labels;
}

std::vector<Seeding> seedings(size_t count, size_t k, uint64_t seed, const TableOf& table_of) {
  std::mt19937_64 random(seed);
  std::vector<Seeding> tries;
  while (tries.size() < kSeedings) tries.push_back(seeded(count, k, random, table_of));
  return tries;
}

std::vector<Labels> seeded_labels(std::span<const double> matrix, size_t count, size_t k,
                                  uint64_t seed) {
  const auto table_of = [&](std::span<const size_t> indices) {
    Table table{{}, count};
    for (const size_t index : indices) {
      const auto row = matrix.subspan(index * count, count);
      table.distances.insert(table.distances.end(), row.begin(), row.end());
    }
    return table;
  };
  std::vector<Labels> labels;
  for (Seeding& each : seedings(count, k, seed, table_of)) labels.push_back(std::move(each.labels));
  return labels;
}

}  // namespace trodden::shapes
