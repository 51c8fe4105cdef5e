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
// The way round an unseen bend at a gate is at most this many times its chord: a turn of 140°.
constexpr double kSharpestBend = 3;
// A difference in position that is more than a good receiver's noise.
constexpr double kNoiseM = 5;

// The first fix after a passage at which the track is clear of the gate, or else `last`.
int leaving(const Pairing& pairing, const Corridor::Gate& gate, const Passage& passage, int last) {
  for (int i = static_cast<int>(passage.position) + 1; i < last; ++i) {
    const Point fix = pairing.point(i);
    if (gate.past_m(fix) > pairing.corridor.short_m ||
        norm(fix - gate.centre - passage.offset) > pairing.corridor.width_m) {
      return i;
    }
  }
  return last;
}

// The passage through a gate that lies so far after a step's first fix and so far before its last.
std::optional<Passage> round_bend(const Step& step, double before_m, double after_m) {
  const double way_m = before_m + after_m;
  const double most_m =
      std::min(kBendSlack * step.reach_m, kSharpestBend * norm(step.to - step.from));
  if (!step.sparse() || way_m > most_m || way_m == 0) return std::nullopt;
  return Passage{step.index + before_m / way_m, {}};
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

// The speed from a fix, forwards or backwards, until the track is a corridor's width from it.
double pace_mps(const Pairing& pairing, int from, int limit) {
  const auto away_m = [&](int i) { return norm(pairing.point(i) - pairing.point(from)); };
  int i = from;
  while (i != limit && away_m(i) < pairing.corridor.width_m) i += limit > from ? 1 : -1;
  return away_m(i) / std::max(1.0, std::abs(pairing.time_s(i) - pairing.time_s(from)));
}

// Someone who waits at the start may seem to stand just past it. The clock then starts when they
// would have crossed the line, had they come through at their pace.
double after_waiting(const Pairing& pairing, const Passage& start, int last) {
  const Corridor& corridor = pairing.corridor;
  const Corridor::Gate& gate = corridor.start;
  const auto away_m = [&](int i) { return norm(pairing.point(i) - gate.centre - start.offset); };
  const double crossed_s = pairing.track.time_at(start.position);
  int set_off = leaving(pairing, gate, start, last);
  if (set_off >= last || pairing.time_s(set_off) < crossed_s + kWaitS) return start.position;

  const double speed_mps = pace_mps(pairing, set_off, last);
  const auto moving = [&](double distance_m, double duration_s) {
    return distance_m >= kSetOffShare * speed_mps * duration_s;
  };
  while (set_off > start.position &&
         moving(away_m(set_off) - away_m(set_off - 1),
                pairing.time_s(set_off) - pairing.time_s(set_off - 1))) {
    --set_off;
  }
  // Measured along the line, so that a hairpin just after the start is not taken for standing.
  const int station =
      corridor.nearest(pairing.point(set_off), 0, corridor.beyond(0, 3 * corridor.width_m));
  const double past_m = std::max(0.0, station * corridor.spacing_m - dot(start.offset, gate.ahead));
  const double stood_s = pairing.time_s(set_off) - crossed_s;
  if (stood_s < kWaitS || past_m > kDriftM || moving(past_m, stood_s)) return start.position;
  const double start_s = pairing.time_s(set_off) - past_m / speed_mps;
  return std::min<double>(set_off, pairing.track.position_at(start_s));
}

// The position of someone who rests short of the finish, and then goes on, may drift across it
// meanwhile. The last crossing is then the true one.
Passage after_resting(const Pairing& pairing, const Passage& finish, int clear) {
  const Corridor& corridor = pairing.corridor;
  const int first = static_cast<int>(finish.position);
  Passage latest = finish;
  double past_m_s = 0;
  for (int i = first + 1; i < clear; ++i) {
    const Step step = pairing.step(i, pairing.point(i));
    past_m_s += corridor.finish.past_m(step.from) * (pairing.time_s(i + 1) - pairing.time_s(i));
    latest = crossing(corridor, corridor.finish, step).value_or(latest);
  }
  const double stay_s = pairing.time_s(clear) - pairing.time_s(first);
  return stay_s > kWaitS && past_m_s < -kNoiseM * stay_s ? latest : finish;
}

// Someone who stops at the finish and goes no further is timed on arriving, and not whenever their
// position happens to drift nearest.
double on_arriving(const Pairing& pairing, const Passage& finish, int first) {
  const Corridor& corridor = pairing.corridor;
  const double level_m = dot(finish.offset, corridor.finish.ahead);
  const auto to_go_m = [&](int i) { return level_m - corridor.finish.past_m(pairing.point(i)); };
  int arrived = static_cast<int>(finish.position);
  if (arrived < first) return finish.position;
  for (int i = arrived; i > first; --i) {
    const Point fix = pairing.point(i);
    if (corridor.finish.distance_m(fix) > corridor.visit_m) break;
    const int station = corridor.nearest(
        fix, corridor.beyond(corridor.last(), -3 * corridor.width_m), corridor.last());
    if ((corridor.last() - station) * corridor.spacing_m + level_m <= kDriftM) arrived = i;
  }
  const double speed_mps = pace_mps(pairing, arrived, first);
  const double arrived_s = pairing.time_s(arrived) + std::max(0.0, to_go_m(arrived)) / speed_mps;
  const bool lingered = pairing.track.time_at(finish.position) > arrived_s + kWaitS;
  return lingered ? pairing.track.position_at(arrived_s) : finish.position;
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

bool on_other_leg(const Corridor& corridor, const Corridor::Gate& gate, const Passage& passage) {
  const double own_m = norm(passage.offset), inwards = gate.station == 0 ? 1 : -1;
  const double own_leg_m = 2 * (own_m + kNoiseM);
  return own_m > 2 * kNoiseM && own_leg_m < corridor.length_m() &&
         corridor.first_near(gate.centre + passage.offset,
                             corridor.beyond(gate.station, inwards * own_leg_m),
                             corridor.beyond(gate.station, inwards * kLegsM), own_m - kNoiseM);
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
  return round_bend(step, before_m, after_m);
}

std::optional<Passage> finish_round_bend(const Corridor& corridor, const Step& step, int station) {
  const double before_m = norm(step.from - corridor.stations[station]) +
                          (corridor.last() - station) * corridor.spacing_m;
  const double after_m = corridor.finish.distance_m(step.to);
  if (corridor.loops_between(station, corridor.last())) return std::nullopt;
  // On switchbacks the station may be a leg ahead of the athlete, who is then still on the line.
  const double last_legs_m = std::min(kLegsM, corridor.length_m() / 2);
  if (corridor.first_near(step.to, corridor.last(), corridor.beyond(corridor.last(), -last_legs_m),
                          kDriftM)) {
    return std::nullopt;
  }
  return round_bend(step, before_m, after_m);
}

Passage settle_start(const Pairing& pairing, Passage start, double end) {
  const int last = static_cast<int>(end);
  if (start.short_m > 0) start = nearest_start(pairing, start, last);
  start.position = after_waiting(pairing, start, last);
  return start;
}

Passage settle_finish(const Pairing& pairing, double start, Passage finish) {
  const Corridor::Gate& gate = pairing.corridor.finish;
  const int clear = leaving(pairing, gate, finish, pairing.size() - 1);
  const Point onward = pairing.point(clear);
  const bool turned_back = gate.past_m(onward) < -kDriftM;
  const bool stayed = clear == pairing.size() - 1 && gate.past_m(onward) < kNoiseM;
  if (!turned_back && !stayed) return after_resting(pairing, finish, clear);
  // Whoever moves up to the line, and at once leaves or stops recording, has only now arrived.
  const double finish_s = pairing.track.time_at(finish.position);
  const Point earlier =
      pairing.point(static_cast<int>(pairing.track.position_at(finish_s - kWaitS)));
  const bool moved_up = dot(finish.offset, gate.ahead) - gate.past_m(earlier) > 1.5 * kNoiseM;
  if (!moved_up || pairing.time_s(clear) > finish_s + kWaitS) {
    finish.position = on_arriving(pairing, finish, static_cast<int>(start) + 1);
  }
  return finish;
}

}  // namespace trodden::efforts
