#include "clock_steps.hpp"

#include <algorithm>
#include <numeric>

namespace trodden::clean {
namespace {

// A phone's sources of fixes disagree about the time by up to this much.
constexpr double kJitterS = 1;
// Times that are right again within this many fixes were a slip, and cost only those fixes.
constexpr int64_t kSlipFixes = 10;
// The same for times that are wrong at an end.
constexpr int64_t kEndFixes = 3;
// Farther away, only a step this large can be told from a gap that happens to be as long.
constexpr double kDistinctS = 300;
// Time zones differ by multiples of this.
constexpr double kZoneS = 900;
constexpr double kDayS = 86'400;
// How far a fix may be from the one before, beyond three of the steps beside it.
constexpr double kNoiseM = 30;

// The step that leads to fix `at`, in which the time falls.
class Fall {
 public:
  Fall(std::span<const double> time_s, int64_t at)
      : time_s_(time_s),
        at_(at),
        first_(std::max<int64_t>(1, at - kSlipFixes)),
        end_(std::min(std::ssize(time_s), at + kSlipFixes + 1)) {
    std::vector<double> steps_s;
    for (int64_t i = first_; i < end_; ++i) {
      if (step_s(i) > 0) steps_s.push_back(step_s(i));
    }
    std::ranges::sort(steps_s);
    usual_s_ = steps_s.empty() ? 1 : steps_s[(steps_s.size() - 1) / 2];
  }

  // By how much the clock was set back.
  double size_s() const {
    const double size_s = usual_s_ - step_s(at_), zones_s = std::round(size_s / kZoneS) * kZoneS;
    return std::abs(size_s - zones_s) < usual_s_ ? zones_s : size_s;
  }

  bool is_slip() const {
    double lost_s = 0, gained_s = 0;
    for (int64_t i = first_; i < end_; ++i) {
      if (is_undone_by(i)) return true;
      if (step_s(i) < 0) lost_s += usual_s_ - step_s(i);
      if (step_s(i) > 2 * usual_s_) gained_s += step_s(i) - usual_s_;
    }
    return std::abs(gained_s - lost_s) < lost_s / 4;
  }

  // The step, before the next fall in either direction, at which the clock is set the other way; or
  // 0.
  int64_t counterpart() const {
    for (const int64_t way : {1, -1}) {
      for (int64_t i = at_ + way; 0 < i && i < std::ssize(time_s_) && step_s(i) >= 0; i += way) {
        if (size_s() > kDistinctS && is_undone_by(i)) return i;
      }
    }
    return 0;
  }

 private:
  double step_s(int64_t to) const { return time_s_[to] - time_s_[to - 1]; }
  bool is_undone_by(int64_t to) const {
    const double gained_s = step_s(to) - usual_s_;
    return gained_s > usual_s_ / 2 && std::abs(gained_s - size_s()) < usual_s_ + size_s() / 100;
  }

  std::span<const double> time_s_;
  int64_t at_, first_, end_;
  double usual_s_;
};

bool runs_on(std::span<const LonLat> places, int64_t at, bool must_move) {
  const Plane plane(places[at]);
  const std::vector<Point> xy = plane.to_xy(places.subspan(at - 2, 4));
  const Point before = xy[1] - xy[0], step = xy[2] - xy[1], after = xy[3] - xy[2];
  const double beside_m = std::max(norm(before), norm(after));
  if (!must_move) return norm(step) <= 3 * beside_m + kNoiseM;
  return dot(before, step) > 0 && dot(step, after) > 0 && norm(step) <= 3 * beside_m;
}

}  // namespace

std::vector<double> clock_shifts_s(std::span<const LonLat> places, std::span<const double> time_s,
                                   bool sortable) {
  std::vector<double> shifts_s(time_s.size());
  bool stepped = false, only_midnights = true;
  for (int64_t at = kEndFixes + 1; at + kEndFixes < std::ssize(places); ++at) {
    if (time_s[at] >= time_s[at - 1] - kJitterS) continue;
    const Fall fall(time_s, at);
    if (fall.is_slip() || !runs_on(places, at, sortable)) continue;
    shifts_s[at] += fall.size_s();
    if (const int64_t other = fall.counterpart()) shifts_s[other] = -fall.size_s();
    stepped = true;
    only_midnights &= fall.size_s() == kDayS;
  }
  if (!stepped) return {};
  std::partial_sum(shifts_s.begin(), shifts_s.end(), shifts_s.begin());
  // Most fixes keep their times, unless it is only that the date was not advanced.
  std::vector<double> sorted_s = shifts_s;
  std::ranges::sort(sorted_s);
  const double usual_s = only_midnights ? 0 : sorted_s[(sorted_s.size() - 1) / 2];
  for (double& shift_s : shifts_s) shift_s -= usual_s;
  return shifts_s;
}

}  // namespace trodden::clean
