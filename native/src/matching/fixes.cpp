#include "trodden/matching/fixes.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// A leap is a step this much longer than the step beside it makes likely.
constexpr double kLeapM = 60;
// A receiver that leaps is back within this many fixes and seconds, or else it really is elsewhere.
constexpr size_t kLeapFixes = 30;
constexpr double kLeapS = 40;
// At an end of the track nothing shows a return, so only this many fixes can be called wild.
constexpr size_t kWildEndFixes = 5;

std::vector<Fix> unrolled(const Recording& recording, Pace pace) {
  std::vector<Fix> fixes(recording.places.size());
  Frame frame = Frame::at(recording.places[0]);
  Fix fix{};
  for (uint32_t i = 0; i < fixes.size(); ++i) {
    const Point step = frame.xy(recording.places[i]);
    frame = frame.moved_to(recording.places[i]);
    // Most receivers give a fix a second. A longer step than that allows took longer.
    const double time_s = recording.time_s.empty()
                              ? fix.time_s + std::max(1.0, norm(step) / pace.brisk_mps)
                              : recording.time_s[i];
    fixes[i] = fix = {fix.xy + step, time_s, i};
  }
  return fixes;
}

class Leaps {
 public:
  Leaps(const Recording& recording, std::span<const Fix> fixes, Pace pace)
      : recording_(recording), fixes_(fixes), pace_(pace) {}

  // The indices of the fixes that are no part of a leap.
  std::vector<uint32_t> others() const {
    const size_t count = fixes_.size(), wild = std::min(kWildEndFixes, count / 4);
    size_t first = 0, end = count;
    for (size_t i = 1; i <= wild; ++i) {
      if (is_leap(i, i + 1, pace_.top_mps)) first = i;
      if (is_leap(count - i, count - i - 1, pace_.top_mps)) end = count - i;
    }
    std::vector<uint32_t> kept;
    kept.reserve(count);
    for (size_t i = first; i < end; ++i) {
      if (i > first + 1 && is_leap(i, i - 1, pace_.brisk_mps)) i = back_at(i, end);
      kept.push_back(i);
    }
    return kept;
  }

 private:
  double step_m(size_t to) const { return norm(fixes_[to].xy - fixes_[to - 1].xy); }
  double time_s(size_t from, size_t to) const { return fixes_[to].time_s - fixes_[from].time_s; }

  // How far the speed of one step goes in the time between two fixes.
  double usual_m(size_t step, size_t from, size_t to) const {
    if (recording_.time_s.empty()) return step_m(step) * (to - from);
    return step_m(step) * std::max(time_s(from, to), 1.0) / std::max(time_s(step - 1, step), 1.0);
  }

  // Without times, only a track of many short steps shows a leap: a drawn line has long ones too.
  bool is_leap(size_t to, size_t beside, double speed_mps) const {
    const double out_m = step_m(to);
    if (out_m < kLeapM || out_m < kLeapM + 3 * usual_m(beside, to - 1, to)) return false;
    if (!recording_.time_s.empty()) return out_m > speed_mps * time_s(to - 1, to);
    size_t short_steps = 0;
    const size_t first = to - std::min(to - 1, kLeapFixes);
    for (size_t i = first; i < std::min(to + kLeapFixes, fixes_.size()); ++i) {
      short_steps += step_m(i) < kLeapM / 2;
    }
    return short_steps > 0.9 * (std::min(to + kLeapFixes, fixes_.size()) - first);
  }

  // The fix at which a track that leaps to `first` is back on course, or `first` if it never is.
  size_t back_at(size_t first, size_t end) const {
    const Frame home = Frame::at(recording_.places[first - 1]);
    const double out_m = step_m(first);
    for (size_t i = first + 1; i < std::min(end, first + kLeapFixes); ++i) {
      if (!recording_.time_s.empty() && time_s(first - 1, i) > kLeapS) break;
      if (step_m(i) - usual_m(first - 1, i - 1, i) < out_m / 2) continue;
      const double ahead_m = usual_m(first - 1, first - 1, i);
      const double aside_m = norm(home.xy(recording_.places[i])) - ahead_m;
      if (aside_m < std::min(out_m / 2, kLeapM + ahead_m)) return i;
    }
    return first;
  }

  const Recording& recording_;
  std::span<const Fix> fixes_;
  Pace pace_;
};

}  // namespace

std::vector<Fix> usable_fixes(const Recording& recording, Pace pace) {
  std::vector<Fix> fixes = unrolled(recording, pace);
  const std::vector<uint32_t> kept = Leaps(recording, fixes, pace).others();
  if (kept.size() == fixes.size()) return fixes;
  // The leaps have put out the unrolling, and any made-up times.
  std::vector<LonLat> places;
  std::vector<double> time_s;
  for (const uint32_t i : kept) {
    places.push_back(recording.places[i]);
    if (!recording.time_s.empty()) time_s.push_back(recording.time_s[i]);
  }
  fixes = unrolled({places, time_s, {}}, pace);
  for (size_t i = 0; i < fixes.size(); ++i) fixes[i].index = kept[i];
  return fixes;
}

}  // namespace trodden::matching
