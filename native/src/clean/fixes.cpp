#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "clock_steps.hpp"
#include "trodden/clean.hpp"

namespace trodden::clean {
namespace {

using Rows = std::vector<int64_t>;
using Times = std::vector<double>;

// No sensor reads this high; such values stand for "unknown".
constexpr double kLargestReading = 1e7;
// Times that are rounded to more than this say too little to estimate the rest.
constexpr double kMaxTickS = 60;
// A faulty clock steps back now and then. Rows that do so more often than this were shuffled.
constexpr double kShuffledShare = 0.25;

void report(Fixes& fixes, const char* fault, size_t count) {
  if (count > 0) fixes.findings.push_back({fault, static_cast<double>(count)});
}

Rows all_rows(size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

template <class Values>
auto taken(const Values& values, std::span<const int64_t> rows) {
  std::vector<typename Values::value_type> found(values.empty() ? 0 : rows.size());
  for (size_t i = 0; i < found.size(); ++i) found[i] = values[rows[i]];
  return found;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

bool rises(const Times& time_s) {
  return std::ranges::adjacent_find(time_s, std::greater_equal()) == time_s.end();
}

// The fixes with a real position, or all of them if there is none.
Fixes placed(const RawTrack& recording) {
  Fixes fixes;
  const size_t count = std::min(recording.lon.size(), recording.lat.size());
  fixes.rows.reserve(count);
  fixes.places.reserve(count);
  size_t at_zero = 0, out_of_range = 0;
  std::vector<Finding> refusal;
  for (size_t row = 0; row < count; ++row) {
    const double lon = std::abs(recording.lon[row]), lat = std::abs(recording.lat[row]);
    if (lon > 180 || lat > 90) {
      const Finding value =
          lon > 180 ? Finding{"lon", recording.lon[row]} : Finding{"lat", recording.lat[row]};
      if (out_of_range++ == 0) refusal = {{"out_of_range", static_cast<double>(row)}, value};
      continue;
    }
    at_zero += lon + lat == 0;
    if (lon + lat > 0) {
      fixes.rows.push_back(row);
      fixes.places.push_back({recording.lon[row], recording.lat[row]});
    }
  }
  // A few are markers or slips. Where they prevail, the axes are swapped or are no degrees.
  if (out_of_range > fixes.rows.size()) return {.findings = refusal};
  if (fixes.rows.empty()) return {.rows = all_rows(recording.rows)};
  report(fixes, "at_zero", at_zero);
  report(fixes, "off_earth", out_of_range);
  report(fixes, "no_position", count - at_zero - out_of_range - fixes.rows.size());
  return fixes;
}

// Evenly between the known rows, and at the usual pace before the first and after the last.
void interpolate(Times& time_s, const Rows& known) {
  std::vector<double> steps_s;
  for (size_t i = 1; i < known.size(); ++i) {
    const int64_t from = known[i - 1], to = known[i];
    steps_s.push_back((time_s[to] - time_s[from]) / (to - from));
    for (int64_t row = from + 1; row < to; ++row) {
      time_s[row] = time_s[from] + (row - from) * steps_s.back();
    }
  }
  const double usual_s = median(std::move(steps_s));
  for (int64_t row = 0; row < std::ssize(time_s); ++row) {
    const int64_t end = std::clamp(row, known.front(), known.back());
    time_s[row] = time_s[end] + (row - end) * usual_s;
  }
}

void estimate_missing_times(Fixes& fixes, const RawTrack& recording) {
  Times& time_s = fixes.time_s;
  const auto possible = [&](double time) {
    return time >= recording.earliest_s && time < recording.latest_s;
  };
  if (std::ranges::all_of(time_s, possible)) return;
  Rows known = all_rows(time_s.size());
  const size_t missing = std::erase_if(known, [&](int64_t row) { return !possible(time_s[row]); });
  if (known.size() < std::max<size_t>(2, missing)) {
    report(fixes, "times_missing", missing);
    return time_s.clear();
  }
  report(fixes, "times_estimated", missing);
  interpolate(time_s, known);
  fixes.time_error_s.resize(time_s.size());
  auto next = known.begin();
  for (int64_t row = 0; row < std::ssize(time_s); ++row) {
    if (*next < row && next + 1 != known.end()) ++next;
    const int64_t previous = next == known.begin() ? *next : next[-1];
    fixes.time_error_s[row] =
        std::min(std::abs(time_s[*next] - time_s[row]), std::abs(time_s[row] - time_s[previous]));
  }
}

// Whether the time stands still over most of the steps in which the position does not.
bool mostly_repeats(const Fixes& fixes) {
  const auto& places = fixes.places;
  const Times& time_s = fixes.time_s;
  size_t moves = 0, repeats = 0;
  for (size_t i = 1; i < time_s.size(); ++i) {
    const bool moved =
        places.empty() || places[i].lon != places[i - 1].lon || places[i].lat != places[i - 1].lat;
    moves += moved;
    repeats += moved && time_s[i] == time_s[i - 1];
  }
  return 2 * repeats > moves;
}

void spread_over_ticks(Times& time_s, double tick_s) {
  std::vector<double> counts;
  for (size_t i = 0; i < time_s.size(); ++i) {
    if (i == 0 || time_s[i] != time_s[i - 1]) counts.push_back(0);
    ++counts.back();
  }
  const bool has_whole_ticks = counts.size() > 2;
  const double usual = median({counts.begin() + has_whole_ticks, counts.end() - has_whole_ticks});
  size_t row = 0;
  for (const double count : counts) {
    const double room = std::max(count, usual);
    // The recording began part of the way through its first tick.
    const double missed = row == 0 ? room - count : 0;
    for (int place = 0; place < count; ++place) time_s[row++] += tick_s * (missed + place) / room;
  }
}

// A spreadsheet saves times to the minute, and dropping the repeats would lose the track.
void refine_rounded_times(Fixes& fixes) {
  Times& time_s = fixes.time_s;
  double tick_s = std::numeric_limits<double>::infinity();
  for (size_t i = 1; i < time_s.size(); ++i) {
    if (time_s[i] != time_s[i - 1]) tick_s = std::min(tick_s, time_s[i] - time_s[i - 1]);
  }
  if (tick_s <= 1 || !mostly_repeats(fixes)) return;
  if (tick_s > kMaxTickS) {
    report(fixes, "times_alike", time_s.size());
    fixes.time_error_s.clear();
    return time_s.clear();
  }
  fixes.time_error_s.assign(time_s.size(), tick_s);
  fixes.findings.push_back({"times_rounded", tick_s});
  spread_over_ticks(time_s, tick_s);
}

double length_m(std::span<const LonLat> places) {
  const std::vector<double> steps = steps_m(places);
  return std::accumulate(steps.begin(), steps.end(), 0.0);
}

// The most rows whose times rise, so that one leap ahead does not cost all that follows.
Rows longest_rise(const Times& time_s) {
  Times ends;  // The earliest time at which a rise of each length ends.
  std::vector<size_t> ranks;
  for (const double time : time_s) {
    ranks.push_back(std::ranges::lower_bound(ends, time) - ends.begin());
    if (ranks.back() == ends.size()) ends.emplace_back();
    ends[ranks.back()] = time;
  }
  Rows rows(ends.size());
  for (size_t row = ranks.size(), wanted = rows.size(); row-- > 0;) {
    if (ranks[row] + 1 == wanted) rows[--wanted] = row;
  }
  return rows;
}

size_t count_falls(const Times& time_s) {
  size_t falls = 0;
  for (size_t i = 1; i < time_s.size(); ++i) falls += time_s[i] < time_s[i - 1];
  return falls;
}

bool is_shuffled(const Times& time_s) {
  return count_falls(time_s) > kShuffledShare * (time_s.size() - 1);
}

Rows sorted_rows(const Times& time_s) {
  Rows order = all_rows(time_s.size());
  std::ranges::stable_sort(order, {}, [&](int64_t row) { return time_s[row]; });
  return order;
}

// Sorting by a faulty clock makes a zigzag, which is longer.
bool is_sound(const Fixes& fixes, const Rows& order) {
  return length_m(taken(fixes.places, order)) <= 1.001 * length_m(fixes.places);
}

void mend_clock_steps(Fixes& fixes) {
  Times& time_s = fixes.time_s;
  if (count_falls(time_s) == 0 || is_shuffled(time_s)) return;
  fixes.clock_shift_s = clock_shifts_s(fixes.places, time_s, is_sound(fixes, sorted_rows(time_s)));
  size_t shifted = 0;
  for (size_t i = 0; i < fixes.clock_shift_s.size(); ++i) {
    time_s[i] += fixes.clock_shift_s[i];
    shifted += fixes.clock_shift_s[i] != 0;
  }
  report(fixes, "clock_stepped", shifted);
}

// Rows whose times do not fall.
Rows by_time(Fixes& fixes) {
  const Times& time_s = fixes.time_s;
  Rows order = all_rows(time_s.size());
  if (count_falls(time_s) == 0) return order;
  if (std::ranges::is_sorted(time_s, std::greater())) {
    std::ranges::reverse(order);
    report(fixes, "reversed", order.size());
    return order;
  }
  order = sorted_rows(time_s);
  if (!is_shuffled(time_s) && !is_sound(fixes, order)) return longest_rise(time_s);
  report(fixes, "sorted", order.size());
  return order;
}

void make_times_rise(Fixes& fixes) {
  Rows order = by_time(fixes);
  const auto same_time = [&](int64_t a, int64_t b) { return fixes.time_s[a] == fixes.time_s[b]; };
  order.erase(std::unique(order.begin(), order.end(), same_time), order.end());
  report(fixes, "not_rising", fixes.rows.size() - order.size());
  fixes.rows = taken(fixes.rows, order);
  fixes.places = taken(fixes.places, order);
  for (Times* column : {&fixes.time_s, &fixes.clock_shift_s, &fixes.time_error_s}) {
    *column = taken(*column, order);
  }
}

// Where one of the rows follows another from a different stretch of the recording.
Rows pauses_among(const Rows& rows, std::span<const int64_t> pauses) {
  Rows found;
  auto before = pauses.begin();
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto stretch = std::ranges::upper_bound(pauses, rows[i]);
    if (i > 0 && stretch != before) found.push_back(i);
    before = stretch;
  }
  return found;
}

// Phones write -1 for a speed or an accuracy that they do not know, and 0 for such a heart rate.
double lowest_reading(std::string_view name) {
  if (name == "speed_mps" || name == "accuracy_m") return 0;
  return name == "heart_rate_bpm" ? 1 : -kLargestReading;
}

}  // namespace

Fixes fixes(const RawTrack& recording) {
  Fixes fixes = placed(recording);
  if (std::ranges::all_of(recording.time_s, [](double time) { return std::isnan(time); })) {
    report(fixes, "untimed", fixes.rows.size());
  } else {
    fixes.time_s = taken(recording.time_s, fixes.rows);
  }
  estimate_missing_times(fixes, recording);
  if (!rises(fixes.time_s)) refine_rounded_times(fixes);
  if (!rises(fixes.time_s)) mend_clock_steps(fixes);
  if (!rises(fixes.time_s)) make_times_rise(fixes);
  fixes.pauses = pauses_among(fixes.rows, recording.pauses);
  return fixes;
}

std::vector<double> readings(std::string_view name, std::span<const double> values,
                             std::span<const int64_t> rows) {
  const double lowest = lowest_reading(name);
  std::vector<double> found = taken(values, rows);
  bool any = false;
  for (double& value : found) {
    const bool real = value >= lowest && std::abs(value) < kLargestReading;
    if (!real) value = std::numeric_limits<double>::quiet_NaN();
    any |= real;
  }
  if (!any) found.clear();
  return found;
}

}  // namespace trodden::clean
