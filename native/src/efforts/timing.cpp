// The position of someone who stands drifts, so their crossings of a line say little. Instead, the
// way in and the way out each tell when they would have been at the line, had they kept their pace.
// Time between the two is a stop, and where it was made decides which of them counts.
#include "timing.hpp"

#include <algorithm>
#include <array>

namespace trodden::efforts {
namespace {

// A stop counts if it is this far inside the segment. People wait past the start as well as before
// it, but nobody means to stop before the finish. Drift puts the middle of a stop about 2 m off, so
// the limit there lies halfway between a stop on the line and one a few steps short of it.
constexpr double kPastStartM = 15;
constexpr double kShortOfFinishM = 2.5;
// A delay is a stop if it lasts this long, plus the time to travel what drift may have added.
constexpr double kStopS = 12;
constexpr double kDriftM = 15;
// Slower than this share of their pace, an athlete has not yet set off.
constexpr double kSetOffShare = 0.3;
// One stop's positions keep within this distance of it, plus so many deviations of their scatter.
constexpr double kStopM = 10;
constexpr double kStopDeviations = 2.5;
constexpr size_t kStopSamples = 63;
// Leaving a stop takes this much longer than it would at full pace.
constexpr double kGatherPaceS = 3;
// A move is real if it is so many times as long as those that drift makes in the same time.
constexpr double kMoveDeviations = 2;
// A track that stays this near a gate's line runs along it.
constexpr double kAlongGateM = 10;
// Keeps the time to a gate finite for a track that goes nowhere.
constexpr double kLeastPaceMps = 0.1;

// How a track leaves a gate, either forwards or backwards in time.
struct Way {
  int direction;
  int clear;  // The fix from which it stays a corridor's width away, or else the last one.
  double away_m;
  double pace_mps;
};

struct Stop {
  double from_s, to_s;
  double inside_m = 0;
  double scatter_m = 0;  // Across the line, where moving on adds nothing to it.

  double sample_s(size_t k) const { return std::lerp(from_s, to_s, (k + 0.5) / kStopSamples); }
};

// A track's passage through one gate. The start and the finish mirror each other in time.
class Visit {
 public:
  // `far_end` is the position at which the pass goes through the other gate.
  Visit(const Pairing& pairing, const Corridor::Gate& gate, Passage passage, double far_end)
      : pairing_(pairing),
        gate_(gate),
        inwards_(gate.station == 0 ? 1 : -1),
        far_end_(static_cast<int>(inwards_ > 0 ? std::floor(far_end) : std::ceil(far_end))),
        passage_(passage) {}

  // `counted_m` is how far inside the segment a stop must be to count.
  Passage settled(double counted_m) {
    if (passage_.short_m > 0 && inwards_ > 0) move_to_nearest_fix();
    move_to_corner();
    move_past_stop(counted_m);
    return passage_;
  }

 private:
  // A start that crosses no line was taken at the first fix near enough, and a later may be nearer.
  void move_to_nearest_fix() {
    for (int i = next_fix(inwards_); i < far_end_; ++i) {
      const Point fix = pairing_.point(i);
      if (gate_.distance_m(fix) > pairing_.corridor.visit_m) break;
      const auto other = near_miss(pairing_.corridor, gate_, fix, i);
      if (other && other->miss_m() <= passage_.miss_m()) passage_ = *other;
    }
  }

  // Whoever turns at a gate runs along its line, and may cross it only well round the corner.
  void move_to_corner() {
    Passage nearest = passage_, from = passage_;
    for (int i = next_fix(inwards_); (far_end_ - i) * inwards_ > 0; i += inwards_) {
      const Passage to{static_cast<double>(i), pairing_.point(i) - gate_.centre};
      const double share = nearest_share({}, from.offset, to.offset);
      const Point offset = between(from.offset, to.offset, share);
      if (norm(offset) < norm(nearest.offset) && std::abs(dot(offset, gate_.ahead)) < kAlongGateM) {
        nearest = {std::lerp(from.position, to.position, share), offset};
      }
      if (std::abs(dot(to.offset, gate_.ahead)) > kAlongGateM) break;
      from = to;
    }
    const Point moved = nearest.offset - passage_.offset;
    const bool turned = std::abs(cross(moved, gate_.ahead)) > 2 * std::abs(dot(moved, gate_.ahead));
    if (turned && norm(nearest.offset) < norm(passage_.offset) - kNoiseM) passage_ = nearest;
  }

  void move_past_stop(double counted_m) {
    Way inner = way(inwards_, far_end_);
    Way outer = way(-inwards_, inwards_ > 0 ? 0 : pairing_.size() - 1);
    outer.pace_mps = std::max(outer.pace_mps, inner.pace_mps);
    inner.away_m = std::max(inner.away_m, inside_m(pairing_.point(inner.clear)));
    const double inner_s = at_gate_s(inner), outer_s = at_gate_s(outer);
    if ((inner_s - outer_s) * inwards_ < kStopS + kDriftM / inner.pace_mps) return;

    // The athlete was on the move for the time that it takes from the gate to the stop.
    const double shift_s = inwards_ * stop_between(outer_s, inner_s).inside_m / inner.pace_mps;
    const Stop stop = stop_between(outer_s + shift_s, inner_s + shift_s);
    const double drift_m = kStopDeviations * stop.scatter_m, margin_m = kStopM + drift_m;
    // Where the recording begins or ends in the stop, drift alone must not pass for going on.
    const double outermost_m = std::min(inside_by(outer_s), inside_m(pairing_.point(outer.clear)));
    const double went_m = stop.inside_m - outermost_m;
    const bool went_through = went_m > std::max(stop.inside_m / 2, kNoiseM) &&
                              (went_m > drift_m || outruns_drift(outer, stop));
    // A move is given up if it would also pass over a second stop, or a true crossing.
    if (stop.inside_m > counted_m && went_through) {
      if (furthest_outside_m(outer_s) < margin_m) move_along(outer, outer_s);
    } else {
      const double set_off_s = pairing_.track.time_at(set_off(inner, inner_s));
      const double left_from_m = std::min(inside_by(set_off_s), inside_by(inner_s + shift_s));
      if (left_from_m < stop.inside_m + margin_m) move_along(inner, inner_s);
    }
  }

  // Drift is slow, so a short way out of a stop shows in how quickly it was covered.
  bool outruns_drift(const Way& way, const Stop& stop) const {
    const double lag_s = -way.direction * (kGatherPaceS + std::abs(stop.inside_m) / way.pace_mps);
    const auto move_at = [&](double time_s) { return place_at(time_s) - place_at(time_s + lag_s); };
    double sum_m2 = 0;
    for (size_t k = 0; k < kStopSamples; ++k) {
      sum_m2 += std::pow(cross(gate_.ahead, move_at(stop.sample_s(k))), 2);
    }
    const double out_m = dot(move_at(pairing_.time_s(way.clear)), gate_.ahead) * way.direction;
    return out_m > kMoveDeviations * std::sqrt(sum_m2 / kStopSamples);
  }

  void move_along(const Way& way, double time_s) {
    const double move_s = std::abs(time_s - pairing_.track.time_at(passage_.position));
    if (move_s * way.pace_mps < kNoiseM) return;
    const double position = set_off(way, time_s);
    const bool onwards = (position - passage_.position) * way.direction > 0;
    if (onwards && (far_end_ - position) * inwards_ > 0) passage_.position = position;
  }

  // The position on a way at a time, less the time that went into gathering pace.
  double set_off(const Way& way, double time_s) const {
    double position = pairing_.track.position_at(time_s);
    const int back = -way.direction;
    int i = static_cast<int>(back > 0 ? std::ceil(position) : std::floor(position));
    for (; (passage_.position - i) * back > 0; i += back) {
      const double gained_m =
          dot(pairing_.point(i) - pairing_.point(i + back), gate_.ahead) * way.direction;
      const double step_s = std::abs(pairing_.time_s(i) - pairing_.time_s(i + back));
      if (gained_m < kSetOffShare * way.pace_mps * step_s) break;
      position = i + back;
    }
    return position;
  }

  // How far outside the gate the track gets between the passage and a time.
  double furthest_outside_m(double time_s) const {
    const double position = pairing_.track.position_at(time_s);
    double outside_m = 0;
    for (int i = next_fix(-inwards_); (i - position) * inwards_ > 0; i -= inwards_) {
      outside_m = std::max(outside_m, -inwards_ * gate_.past_m(pairing_.point(i)));
    }
    return outside_m;
  }

  int next_fix(int direction) const {
    const double at = passage_.position;
    return static_cast<int>(direction > 0 ? std::floor(at) + 1 : std::ceil(at) - 1);
  }

  // The first fix from `from` towards `limit` that passes the test, or else `limit`.
  int first_fix(int from, int limit, int direction, auto test) const {
    for (int i = from; (limit - i) * direction > 0; i += direction) {
      if (test(pairing_.point(i))) return i;
    }
    return limit;
  }

  Way way(int direction, int limit) const {
    const double width_m = pairing_.corridor.width_m;
    const Point abreast =
        gate_.centre + passage_.offset - gate_.ahead * dot(passage_.offset, gate_.ahead);
    // Drift may carry a stop inside the segment beyond the width, but not beyond twice that.
    int clear = first_fix(next_fix(direction), limit, direction, [&](Point fix) {
      return norm(fix - abreast) > (gate_.past_m(fix) * inwards_ > 0 ? 2 : 1) * width_m;
    });
    while ((clear - next_fix(direction)) * direction > 0 &&
           norm(pairing_.point(clear - direction) - abreast) > width_m) {
      clear -= direction;
    }
    const Point from = pairing_.point(clear);
    const int beyond = first_fix(clear, direction > 0 ? pairing_.size() - 1 : 0, direction,
                                 [&](Point fix) { return norm(fix - from) > width_m; });
    const double duration_s = std::abs(pairing_.time_s(beyond) - pairing_.time_s(clear));
    const double pace_mps = norm(pairing_.point(beyond) - from) / std::max(1.0, duration_s);
    return {direction, clear, norm(from - abreast), std::max(pace_mps, kLeastPaceMps)};
  }

  double at_gate_s(const Way& way) const {
    return pairing_.time_s(way.clear) - way.direction * way.away_m / way.pace_mps;
  }

  Point place_at(double time_s) const {
    const double position = pairing_.track.position_at(time_s);
    const int i = std::min(static_cast<int>(position), pairing_.size() - 2);
    return between(pairing_.point(i), pairing_.point(i + 1), position - i);
  }

  // How far inside the last fix before a time is at the start, or the first after it at the finish.
  double inside_by(double time_s) const {
    const double position = pairing_.track.position_at(time_s);
    return inside_m(pairing_.point(inwards_ > 0 ? std::floor(position) : std::ceil(position)));
  }

  // Measured along the line, so that a hairpin beside the gate is not taken for standing.
  double inside_m(Point p) const {
    const Corridor& line = pairing_.corridor;
    const int furthest = line.beyond(gate_.station, inwards_ * 3 * line.width_m);
    const int station =
        line.nearest(p, std::min(gate_.station, furthest), std::max(gate_.station, furthest));
    const double along_m = std::abs(station - gate_.station) * line.spacing_m;
    return along_m > kPastStartM ? along_m : gate_.past_m(p) * inwards_;
  }

  Stop stop_between(double from_s, double to_s) const {
    Stop stop{from_s, to_s};
    std::array<double, kStopSamples> insides_m;
    double sum_m = 0, sum_m2 = 0;
    for (size_t k = 0; k < kStopSamples; ++k) {
      const Point place = place_at(stop.sample_s(k));
      const double across_m = cross(gate_.ahead, place - gate_.centre);
      insides_m[k] = inside_m(place);
      sum_m += across_m;
      sum_m2 += across_m * across_m;
    }
    std::ranges::sort(insides_m);
    const double variance_m2 = (sum_m2 - sum_m * sum_m / kStopSamples) / kStopSamples;
    stop.inside_m = insides_m[kStopSamples / 2];
    stop.scatter_m = std::sqrt(std::max(0.0, variance_m2));
    return stop;
  }

  const Pairing& pairing_;
  const Corridor::Gate& gate_;
  int inwards_;  // The direction in time that leads from the gate into the segment.
  int far_end_;
  Passage passage_;
};

}  // namespace

Passage settle_start(const Pairing& pairing, Passage start, double end) {
  return Visit(pairing, pairing.corridor.start, start, end).settled(kPastStartM);
}

Passage settle_finish(const Pairing& pairing, double start, Passage finish) {
  return Visit(pairing, pairing.corridor.finish, finish, start).settled(kShortOfFinishM);
}

}  // namespace trodden::efforts
