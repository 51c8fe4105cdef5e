#include "gates.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// A fix this near the line is on it.
constexpr double kOnLineM = 15;
// The way round an unseen bend at a gate is at most this many times its chord: a turn of 140°.
constexpr double kSharpestBend = 3;

// The passage through a gate that lies so far after a step's first fix and so far before its last.
std::optional<Passage> round_bend(const Step& step, double before_m, double after_m) {
  const double way_m = before_m + after_m;
  const double most_m =
      std::min(kBendSlack * step.reach_m, kSharpestBend * norm(step.to - step.from));
  if (!step.sparse() || way_m > most_m || way_m == 0) return std::nullopt;
  return Passage{step.index + before_m / way_m, {}};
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
                          kOnLineM)) {
    return std::nullopt;
  }
  return round_bend(step, before_m, after_m);
}

}  // namespace trodden::efforts
