#include <algorithm>
#include <stdexcept>

#include "trodden/efforts.hpp"

namespace trodden {
namespace {

using Fix = PreparedTrack::Fix;
using Fixes = std::vector<Fix>;

// Nobody leaves at this speed and is back within a few fixes.
constexpr double kSpikeMps = 25;
constexpr size_t kSpikeFixes = 10;
constexpr double kSpikeS = 15;
// A step this brief or this short has no room for a bend that matters.
constexpr double kBriefS = 3;
constexpr double kShortM = 25;
// The steps on each side that tell the pace. It is that of the fast ones, since on switchbacks few
// sparse steps are straight, but not of the fastest, which may be noise.
constexpr size_t kNeighbours = 10;
constexpr double kPaceQuantile = 0.8;
// A step is a gap if it lasts this many usual steps, or longer than any receiver waits by design.
constexpr double kGapSteps = 3.5;
constexpr double kGapS = 75;
// The road through a gap is at most this many times its chord, or a pause could stand in for a lap.
constexpr double kGapWinding = 2;

double apart_m(const Fix& a, const Fix& b) { return distance_m(a.place, b.place); }

bool is_leap(const Fix& a, const Fix& b) {
  return apart_m(a, b) > kSpikeMps * std::max(1.0, b.time_s - a.time_s);
}

// The fix at which the track is back from a spike that begins at `first`, or else `first`.
size_t after_spike(const Fixes& fixes, const Fix& before, size_t first) {
  for (size_t back = first + 1; back < std::min(fixes.size(), first + kSpikeFixes + 1); ++back) {
    if (fixes[back - 1].time_s - fixes[first].time_s > kSpikeS) break;
    const double leaps_m = apart_m(before, fixes[first]) + apart_m(fixes[back - 1], fixes[back]);
    if (is_leap(fixes[back - 1], fixes[back]) && apart_m(before, fixes[back]) < leaps_m / 2) {
      return back;
    }
  }
  return first;
}

// Drops spikes, and the copies of its last fix that a receiver gives out while it has no signal.
void drop_false_fixes(Fixes& fixes) {
  size_t kept = std::min<size_t>(1, fixes.size());
  for (size_t i = 1; i < fixes.size(); ++i) {
    if (is_leap(fixes[kept - 1], fixes[i])) {
      i = after_spike(fixes, fixes[kept - 1], i);
      const bool stays_away = is_leap(fixes[kept - 1], fixes[i]);
      while (stays_away && kept > 1 && apart_m(fixes[kept - 2], fixes[kept - 1]) == 0) --kept;
    }
    fixes[kept++] = fixes[i];
  }
  fixes.resize(kept);
}

// Tells from the steps around it what may have happened unseen during the step to fix i.
void judge_step(Fixes& fixes, std::span<const double> chords_m, size_t i, bool timed) {
  const auto duration_s = [&](size_t k) { return fixes[k].time_s - fixes[k - 1].time_s; };
  double durations_s[2 * kNeighbours + 1], speeds_mps[2 * kNeighbours + 1];
  size_t count = 0;
  for (size_t k = i - std::min(i - 1, kNeighbours); k <= i + kNeighbours && k < fixes.size(); ++k) {
    durations_s[count] = duration_s(k);
    speeds_mps[count++] = chords_m[k] / std::max(1.0, duration_s(k));
  }
  const auto quantile = [&](double* values, double share) {
    double* nth = values + static_cast<size_t>(share * count);
    std::nth_element(values, nth, values + count);
    return *nth;
  };
  const double usual_s = quantile(durations_s, 0.5), pace_mps = quantile(speeds_mps, kPaceQuantile);
  Fix& fix = fixes[i];
  fix.gap = timed && duration_s(i) > std::clamp(kGapSteps * usual_s, kBriefS, kGapS);
  fix.reach_m = std::max(chords_m[i], pace_mps * duration_s(i));
  if (fix.gap && fix.reach_m > kGapWinding * chords_m[i]) {
    fix.reach_m = kGapWinding * chords_m[i];
    fix.still_s = duration_s(i) - fix.reach_m / pace_mps;
  }
}

// The step that a position lies on, as its two fixes and the share of the way between them.
struct OnStep {
  const Fix &from, &to;
  double share;
};

OnStep locate(const Fixes& fixes, double position) {
  const auto i = static_cast<size_t>(position);
  return {fixes[i], fixes[std::min(i + 1, fixes.size() - 1)], position - i};
}

}  // namespace

PreparedTrack::PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s)
    : on_plane_(false) {
  fixes_.reserve(places.size());
  for (const LonLat place : places) fixes_.push_back({geocentric(place), 0, std::ssize(fixes_)});
  prepare(time_s);
}

PreparedTrack::PreparedTrack(LineView points, std::span<const double> time_s) : on_plane_(true) {
  fixes_.reserve(points.size());
  for (const Point p : points) fixes_.push_back({{p.x, p.y, 0}, 0, std::ssize(fixes_)});
  prepare(time_s);
}

void PreparedTrack::prepare(std::span<const double> time_s) {
  const bool timed = !time_s.empty();
  if (timed && time_s.size() != fixes_.size()) throw std::invalid_argument("one time for each fix");
  if (!std::ranges::is_sorted(time_s)) throw std::invalid_argument("the times go backwards");
  for (Fix& fix : fixes_) {
    fix.time_s = timed ? time_s[fix.index] : fix.index;
    if (!std::isfinite(fix.place.x + fix.place.y + fix.time_s)) {
      throw std::invalid_argument("a fix is not finite");
    }
  }
  if (timed) drop_false_fixes(fixes_);

  std::vector<double> chords_m(fixes_.size());
  for (size_t i = 1; i < fixes_.size(); ++i) chords_m[i] = apart_m(fixes_[i - 1], fixes_[i]);
  for (size_t i = 1; i < fixes_.size(); ++i) {
    fixes_[i].reach_m = chords_m[i];
    if (timed ? fixes_[i].time_s - fixes_[i - 1].time_s > kBriefS : chords_m[i] > kShortM) {
      judge_step(fixes_, chords_m, i, timed);
    }
    fixes_[i].total_reach_m = fixes_[i - 1].total_reach_m + fixes_[i].reach_m;
  }
}

double PreparedTrack::time_at(double position) const {
  const auto [from, to, share] = locate(fixes_, position);
  return share > 0 ? std::lerp(from.time_s + to.still_s, to.time_s, share) : from.time_s;
}

double PreparedTrack::index_at(double position) const {
  const auto [from, to, share] = locate(fixes_, position);
  return from.index + share * (to.index - from.index);
}

std::pair<int, int> PreparedTrack::fixes_spanning(double start, double end) const {
  if (fixes_.empty() || !(start <= end)) throw std::invalid_argument("no fixes in that range");
  const auto after = std::ranges::upper_bound(fixes_, start, {}, &Fix::index) - fixes_.begin();
  const auto last = std::ranges::lower_bound(fixes_, end, {}, &Fix::index) - fixes_.begin();
  return {std::max<int>(0, after - 1), std::min<int>(last, fixes_.size() - 1)};
}

double PreparedTrack::position_at(double time_s) const {
  const auto to = std::ranges::upper_bound(fixes_, time_s, {}, &Fix::time_s);
  if (to == fixes_.begin()) return 0;
  const double before = to - fixes_.begin() - 1;
  if (to == fixes_.end()) return before;
  const double set_off_s = to[-1].time_s + to->still_s;
  return time_s > set_off_s ? before + (time_s - set_off_s) / (to->time_s - set_off_s) : before;
}

}  // namespace trodden
