// What k-means and k-medoids share: their seeds, and giving each series to a centre.
#pragma once

#include "trodden/shapes.hpp"

namespace trodden::shapes {

// Distances, with a row for each centre and a column for each of `count` series.
struct Table {
  std::vector<double> distances;
  size_t count;

  size_t centres() const { return distances.size() / count; }
  std::span<double> row(size_t centre) { return {&distances[centre * count], count}; }
  double at(size_t centre, size_t series) const { return distances[centre * count + series]; }
};

// Each series' nearest centre. One that gets none takes the spare series that loses least by it.
Labels assigned(const Table& table);

struct Seeding {
  std::vector<size_t> seeds;
  Labels labels;
};

// The table whose centres are the series with these indices.
using TableOf = std::function<Table(std::span<const size_t>)>;

// Several tries of greedy k-means++: each seed is the best of a few, drawn by their squared
// distance to the nearest seed so far.
std::vector<Seeding> seedings(size_t count, size_t k, uint64_t seed, const TableOf& table_of);

}  // namespace trodden::shapes
