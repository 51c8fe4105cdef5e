#include "gates.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// How far the position of someone who stands at a line may drift past it.
constexpr double kDriftM = 15;
// Anything briefer is noise or a slow start, and no wait or rest.
constexpr double kWaitS = 15;
// Slower than this share of the pace that follows, an athlete has not yet set off.
constexpr double kSetOffShare = 0.3;
// Someone whose mean position is this far short of the finish has not reached it.
constexpr double kRestShortM = 5;

// The first fix after `first` at which the track is clear of the gate, or else `last`.
int leaving(const Pairing& pairing, const Corridor::Gate& gate, int first, int last) {
  for (int i = first + 1; i < last; ++i) {
    const Point fix = pairing.point(i);
    if (gate.past_m(fix) > pairing.corridor.short_m ||
        gate.distance_m(fix) > pairing.corridor.visit_m) {
      return i;
    }
  }
  return last;
}

Passage nearest_start(const Pairing& pairing, Passage start, int last) {
  const Corridor& corridor = pairing.corridor;
  for (int i = static_cast<int>(start.position) + 1; i < last; ++i) {
    const Point fix = pairing.point(i);
    if (corridor.start.distance_m(fix) > corridor.visit_m) break;
    const auto other = near_miss(corridor, corridor.start, fix, i);
    if (other && other->miss_m() <= start.miss_m()) start = *other;
  }
  return start;
}

// The speed from a fix until the track is a corridor's width from it.
double pace_after_mps(const Pairing& pairing, int first, int last) {
  const Point from = pairing.point(first);
  int i = first + 1;
  while (i < last && norm(pairing.point(i) - from) < pairing.corridor.width_m) ++i;
  return norm(pairing.point(i) - from) / std::max(1.0, pairing.time_s(i) - pairing.time_s(first));
}

// Someone who waits at the start may seem to stand just past it. The clock then starts when they
// would have crossed the line, had they come through at their pace.
double after_waiting(const Pairing& pairing, double position, int last) {
  const auto past_m = [&](int i) { return pairing.corridor.start.past_m(pairing.point(i)); };
  const int first = static_cast<int>(position);
  int set_off = leaving(pairing, pairing.corridor.start, first, last);
  if (set_off >= last) return position;
  const double pace_mps = pace_after_mps(pairing, set_off, last);
  while (set_off > first &&
         past_m(set_off) - past_m(set_off - 1) >=
             kSetOffShare * pace_mps * (pairing.time_s(set_off) - pairing.time_s(set_off - 1))) {
    --set_off;
  }
  if (past_m(set_off) > kDriftM || pace_mps == 0) return position;
  const double start_s = pairing.time_s(set_off) - std::max(0.0, past_m(set_off)) / pace_mps;
  const bool waited = start_s > pairing.track.time_at(position) + kWaitS;
  return waited ? pairing.track.position_at(start_s) : position;
}

}  // namespace

std::optional<Passage> crossing(const Corridor& corridor, const Corridor::Gate& gate,
                                const Step& step) {
  const double before_m = gate.past_m(step.from), after_m = gate.past_m(step.to);
  if (before_m >= 0 || after_m < 0) return std::nullopt;
  const double share = before_m / (before_m - after_m);
  const Point offset = between(step.from, step.to, share) - gate.centre;
  if (norm(offset) > corridor.width_m) return std::nullopt;
  return Passage{step.index + share, offset};
}

std::optional<Passage> near_miss(const Corridor& corridor, const Corridor::Gate& gate, Point fix,
                                 int index) {
  const double short_m = std::abs(gate.past_m(fix));
  if (short_m > corridor.short_m || gate.distance_m(fix) > corridor.width_m) return std::nullopt;
  return Passage{static_cast<double>(index), fix - gate.centre, short_m};
}

std::optional<Passage> start_round_bend(const Corridor& corridor, const Step& step) {
  const double before_m = corridor.start.distance_m(step.from);
  const double spare_m = kBendSlack * step.reach_m - before_m;
  if (!step.sparse() || spare_m < 0) return std::nullopt;
  const auto station =
      corridor.first_near(step.to, 0, corridor.beyond(0, spare_m), corridor.width_m);
  if (!station || corridor.first_near(step.from, 0, *station, corridor.width_m))
    return std::nullopt;
  if (*station == 0 && corridor.start.past_m(step.to) < 0) return std::nullopt;
  const double after_m =
      *station * corridor.spacing_m + norm(step.to - corridor.stations[*station]);
  if (after_m > spare_m) return std::nullopt;
  return Passage{step.index + before_m / (before_m + after_m), {}};
}

std::optional<Passage> finish_round_bend(const Corridor& corridor, const Step& step, int station) {
  const double before_m = norm(step.from - corridor.stations[station]) +
                          (corridor.last() - station) * corridor.spacing_m;
  const double after_m = corridor.finish.distance_m(step.to);
  if (!step.sparse() || before_m + after_m > kBendSlack * step.reach_m) return std::nullopt;
  return Passage{step.index + before_m / (before_m + after_m), {}};
}

Passage settle_start(const Pairing& pairing, Passage start, double end) {
  const int last = static_cast<int>(end);
  if (start.short_m > 0) start = nearest_start(pairing, start, last);
  start.position = after_waiting(pairing, start.position, last);
  return start;
}

Passage settle_finish(const Pairing& pairing, Passage finish) {
  const Corridor& corridor = pairing.corridor;
  const int first = static_cast<int>(finish.position);
  const int last = leaving(pairing, corridor.finish, first, pairing.size() - 1);
  Passage latest = finish;
  double past_m_s = 0;
  for (int i = first + 1; i < last; ++i) {
    const Step step = pairing.step(i, pairing.point(i));
    past_m_s += corridor.finish.past_m(step.from) * (pairing.time_s(i + 1) - pairing.time_s(i));
    latest = crossing(corridor, corridor.finish, step).value_or(latest);
  }
  const double stay_s = pairing.time_s(last) - pairing.time_s(first);
  const bool rested_short = stay_s > kWaitS && past_m_s < -kRestShortM * stay_s;
  return rested_short && corridor.finish.past_m(pairing.point(last)) > 0 ? latest : finish;
}

}  // namespace trodden::efforts
