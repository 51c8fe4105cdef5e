// Putting a table's rows in order: by their keys, and within each track by time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trodden::tables {

// Group i has `rows` from starts[i] up to starts[i + 1].
struct Groups {
  std::vector<int64_t> rows, starts;
};

// Row r is in group `group_of[codes[r]]`, of `count`. Rows keep their order. Linear time.
Groups grouped(std::span<const int32_t> codes, std::span<const int64_t> group_of, size_t count);

using Column = std::span<const double>;

// What a track needs besides its order. All are counts of rows.
struct Oddities {
  int64_t untimed;  // with no finite time; they come last
  int64_t repeats;  // with the time of the row before
  int64_t jumps;    // more than `jump_degrees` from the row before
};

struct Ordered {
  std::vector<std::vector<double>> columns;
  std::vector<Oddities> tracks;
};

// The tracks' rows of each column, one track after another and each in order of the first column,
// its times. Among rows with one time, those with a position come first and then the other columns
// decide, so the order in which rows came changes nothing. `lon` and `lat` may be empty. Linear
// time unless a track's times are bunched, and then n log n.
Ordered in_time_order(std::span<const int64_t> rows, std::span<const int64_t> starts,
                      std::span<const Column> columns, Column lon, Column lat, double jump_degrees);

}  // namespace trodden::tables
