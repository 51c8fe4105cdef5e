#include <algorithm>
#include <stdexcept>

#include "trodden/efforts.hpp"

namespace trodden {
namespace {

using Fix = PreparedTrack::Fix;

constexpr EffortParameters kGiven;

void check(size_t fixes, std::span<const double> time_s) {
  if (!time_s.empty() && time_s.size() != fixes)
    throw std::invalid_argument("one time for each fix");
  if (!std::ranges::all_of(time_s, [](double time) { return std::isfinite(time); })) {
    throw std::invalid_argument("a time is not finite");
  }
  if (!std::ranges::is_sorted(time_s)) throw std::invalid_argument("the times go backwards");
}

template <class Place>
void check_finite(std::span<const Place> places) {
  for (const auto& [first, second] : places) {
    if (!std::isfinite(first + second)) throw std::invalid_argument("a fix is not finite");
  }
}

Geocentric in_space(LonLat place) { return geocentric(place); }
Geocentric in_space(Point point) { return {point.x, point.y, 0}; }

// The pace around the step to fix i.
double pace_mps(std::span<const Fix> fixes, std::span<const double> chords_m, size_t i) {
  constexpr size_t kSide = kGiven.pace_steps;
  double speeds_mps[2 * kSide + 1] = {};
  size_t count = 0;
  for (size_t k = i - std::min(i - 1, kSide); k <= i + kSide && k < fixes.size(); ++k) {
    speeds_mps[count++] = chords_m[k] / std::max(1.0, fixes[k].time_s - fixes[k - 1].time_s);
  }
  double* nth = speeds_mps + static_cast<size_t>(kGiven.pace_quantile * count);
  std::nth_element(speeds_mps, nth, speeds_mps + count);
  return *nth;
}

// The step that a position lies on, as its two fixes and the share of the way between them.
struct OnStep {
  const Fix &from, &to;
  double share;
};

OnStep locate(std::span<const Fix> fixes, double position) {
  const auto i = static_cast<size_t>(position);
  return {fixes[i], fixes[std::min(i + 1, fixes.size() - 1)], position - i};
}

}  // namespace

PreparedTrack::PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s,
                             const Real& real) {
  check(places.size(), time_s);
  place(places, time_s, real);
}

PreparedTrack::PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s) {
  check(places.size(), time_s);
  check_finite(places);
  const recordings::Motion motion = recordings::motion({places, time_s});
  place(places, time_s, {motion.kept, motion.places, motion.steps});
}

PreparedTrack::PreparedTrack(LineView points, std::span<const double> time_s) : on_plane_(true) {
  check(points.size(), time_s);
  check_finite(points);
  const recordings::PlaneMotion motion = recordings::motion_on_plane(points, time_s);
  place(points, time_s, {motion.kept, motion.points, motion.steps});
}

// Smoothing takes the turns between sparse fixes for noise, so those stay where they were sent,
// unless they are in a stop. So do the first and the last if they are beyond drift of it, since a
// stop at either end of a recording takes in the few metres beyond it.
template <class Place>
void PreparedTrack::place(std::span<const Place> places, std::span<const double> time_s,
                          const RealOf<Place>& real) {
  const bool timed = !time_s.empty();
  const size_t count = real.kept.size();
  const auto time_of = [&](size_t i) { return timed ? time_s[real.kept[i]] : real.kept[i]; };
  const auto is_still = [&](size_t step) {
    return step + 1 < count && real.steps[step] == recordings::still;
  };
  fixes_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const double around_s = time_of(std::min(i + 1, count - 1)) - time_of(i - (i > 0));
    const bool in_stop = is_still(i) || (i > 0 && is_still(i - 1));
    const Place sent = places[real.kept[i]];
    const bool left_stop = (i == 0 || i + 1 == count) &&
                           distance_m(in_space(sent), in_space(real.places[i])) > kGiven.drift_m;
    const bool smoothed = !left_stop && (around_s <= 2 * kGiven.dense_s || in_stop);
    fixes_.push_back({in_space(smoothed ? real.places[i] : sent), time_of(i), real.kept[i]});
  }
  estimate_steps(real.steps, timed);
}

void PreparedTrack::estimate_steps(std::span<const uint8_t> steps, bool timed) {
  std::vector<double> chords_m(fixes_.size());
  for (size_t i = 1; i < fixes_.size(); ++i) {
    chords_m[i] = distance_m(fixes_[i - 1].place, fixes_[i].place);
  }
  const auto is_still = [&](size_t i) {
    return 0 < i && i < fixes_.size() && steps[i - 1] == recordings::still;
  };
  for (size_t i = 1; i < fixes_.size(); ++i) {
    Fix& fix = fixes_[i];
    const double took_s = fix.time_s - fixes_[i - 1].time_s;
    fix.reach_m = chords_m[i];
    // Two fixes in one place, the usual time apart, may as well lie on either side of a turnaround.
    const bool at_stop = is_still(i - 1) || is_still(i + 1);
    const bool usual = i > 1 && took_s <= 2 * (fixes_[i - 1].time_s - fixes_[i - 2].time_s);
    if (is_still(i) && (at_stop || !usual)) {
      fix.still_s = took_s;
    } else if (timed ? took_s > kGiven.dense_s : chords_m[i] > kGiven.dense_m) {
      fix.sparse = true;
      fix.gap = timed && steps[i - 1] >= recordings::gap;
      // The athlete kept their pace round unseen bends, or else stood for a part of the time.
      const double pace = pace_mps(fixes_, chords_m, i), paced_m = pace * took_s;
      const double most_m = fix.gap || at_stop ? kGiven.gap_winding * chords_m[i] : INFINITY;
      fix.reach_m = std::clamp(paced_m, chords_m[i], most_m);
      if (paced_m > (at_stop ? chords_m[i] : most_m)) {
        fix.still_s = took_s - chords_m[i] / pace;
        fix.stood_last = is_still(i + 1) && !is_still(i - 1);
      }
    }
    fix.total_reach_m = fixes_[i - 1].total_reach_m + fix.reach_m;
  }
}

double PreparedTrack::time_at(double position) const {
  const auto [from, to, share] = locate(fixes_, position);
  if (share == 0) return from.time_s;
  return to.stood_last ? std::lerp(from.time_s, to.time_s - to.still_s, share)
                       : std::lerp(from.time_s + to.still_s, to.time_s, share);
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

}  // namespace trodden
