#include "trodden/tables.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>

namespace trodden::tables {
namespace {

struct Timed {
  double time;
  int64_t row;
};

// Sorts one track after another, in memory that it keeps.
class Sorter {
 public:
  Sorter(std::span<const Column> columns, Column lon, Column lat)
      : columns_(columns), lon_(lon), lat_(lat) {}

  // The rows with a time, in order.
  std::span<const Timed> sorted(std::span<const int64_t> rows) {
    given_.clear();
    double first = INFINITY, last = -INFINITY;
    for (const int64_t row : rows) {
      const double time = columns_[0][row];
      if (!std::isfinite(time)) continue;
      given_.push_back({time, row});
      first = std::min(first, time);
      last = std::max(last, time);
    }
    deal(first, last);
    const auto is_before = [this](Timed a, Timed b) {
      return a.time != b.time ? a.time < b.time : wins_tie(a.row, b.row);
    };
    size_t start = 0;
    for (const size_t end : ends_) {
      if (end - start > 1) std::sort(dealt_.begin() + start, dealt_.begin() + end, is_before);
      start = end;
    }
    return dealt_;
  }

 private:
  // Fixes come at a fairly steady rate, so of as many equal spans of time most get about one.
  void deal(double first, double last) {
    const size_t count = given_.size();
    const double per_unit = count / (last - first);
    const bool spreads = std::isfinite(per_unit) && per_unit > 0;
    const auto bucket = [&](double time) {
      return spreads ? static_cast<size_t>((time - first) * per_unit + 0.5) : 0;
    };
    ends_.assign(count + 2, 0);
    for (const Timed& each : given_) ++ends_[bucket(each.time)];
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), size_t{0});
    dealt_.resize(count);
    for (const Timed& each : given_) dealt_[ends_[bucket(each.time)]++] = each;
  }

  bool is_placed(int64_t row) const {
    if (lon_.empty()) return false;
    const double lon = std::abs(lon_[row]), lat = std::abs(lat_[row]);
    return lon + lat > 0 && lon <= 180 && lat <= 90;
  }

  bool wins_tie(int64_t a, int64_t b) const {
    if (is_placed(a) != is_placed(b)) return is_placed(a);
    for (const Column column : columns_) {
      if (std::isnan(column[a]) != std::isnan(column[b])) return std::isnan(column[b]);
      if (column[a] < column[b] || column[b] < column[a]) return column[a] < column[b];
    }
    return false;
  }

  std::span<const Column> columns_;
  Column lon_, lat_;
  std::vector<Timed> given_, dealt_;
  std::vector<size_t> ends_;
};

Oddities oddities(std::span<const Timed> fixes, Column lon, Column lat, double jump_degrees) {
  Oddities found{};
  for (size_t i = 1; i < fixes.size(); ++i) {
    found.repeats += fixes[i].time == fixes[i - 1].time;
    if (lon.empty()) continue;
    const int64_t from = fixes[i - 1].row, to = fixes[i].row;
    found.jumps += std::abs(lon[to] - lon[from]) + std::abs(lat[to] - lat[from]) > jump_degrees;
  }
  return found;
}

}  // namespace

Groups grouped(std::span<const int32_t> codes, std::span<const int64_t> group_of, size_t count) {
  Groups groups{std::vector<int64_t>(codes.size()), std::vector<int64_t>(count + 1)};
  for (const int32_t code : codes) ++groups.starts[group_of[code] + 1];
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  std::vector<int64_t> next = groups.starts;
  for (size_t row = 0; row < codes.size(); ++row) groups.rows[next[group_of[codes[row]]]++] = row;
  return groups;
}

Ordered in_time_order(std::span<const int64_t> rows, std::span<const int64_t> starts,
                      std::span<const Column> columns, Column lon, Column lat,
                      double jump_degrees) {
  Ordered ordered;
  for (size_t i = 0; i < columns.size(); ++i) ordered.columns.emplace_back(rows.size(), NAN);
  Sorter sorter(columns, lon, lat);
  for (size_t track = 0; track + 1 < starts.size(); ++track) {
    const auto own = rows.subspan(starts[track], starts[track + 1] - starts[track]);
    const auto fixes = sorter.sorted(own);
    for (size_t i = 0; i < columns.size(); ++i) {
      std::ranges::transform(fixes, ordered.columns[i].begin() + starts[track],
                             [&](Timed fix) { return columns[i][fix.row]; });
    }
    ordered.tracks.push_back(oddities(fixes, lon, lat, jump_degrees));
    ordered.tracks.back().untimed = own.size() - fixes.size();
  }
  return ordered;
}

}  // namespace trodden::tables
