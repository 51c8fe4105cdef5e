#include "gates.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

using Gate = Corridor::Gate;

// Where the way from fix i to the next crosses the gate forwards, inside the corridor.
std::optional<Passage> crossing(const Corridor& corridor, const Gate& gate, int i, Point from,
                                Point to) {
  const double before_m = gate.past_m(from), after_m = gate.past_m(to);
  if (before_m >= 0 || after_m < 0) return std::nullopt;
  const double share = before_m / (before_m - after_m);
  const Point offset = between(from, to, share) - gate.centre;
  if (norm(offset) > corridor.width_m) return std::nullopt;
  return Passage{i + share, offset, corridor.parameters.miss_cost * norm(offset)};
}

// A fix serves for a recording that begins or ends short of the gate, and for someone who turns
// there and runs along it. It is preferred to a crossing only if it is clearly nearer.
std::optional<Passage> near_miss(const Corridor& corridor, const Gate& gate, int i, Point fix) {
  const double short_m = std::abs(gate.past_m(fix)), distance_m = gate.distance_m(fix);
  if (short_m > corridor.short_m || distance_m > corridor.width_m) return std::nullopt;
  // Far short must be dear, or it would pay to begin after a slow first stretch.
  const EffortParameters& given = corridor.parameters;
  const double noises = std::max(1.0, short_m / given.noise_m);
  const double cost_m = given.miss_cost * (distance_m + noises * short_m + given.noise_m);
  return Passage{static_cast<double>(i), fix - gate.centre, cost_m, false};
}

// A sparse step with one fix on the line and one off it may go through the gate round a corner,
// which its chord cuts.
std::optional<Passage> round_corner(const Corridor& corridor, const Gate& gate, const Step& step) {
  const EffortParameters& given = corridor.parameters;
  const auto [outer, inner] =
      gate.inwards > 0 ? std::pair(step.from, step.to) : std::pair(step.to, step.from);
  const double most_m =
      std::min(given.gate_reach_slack * step.reach_m, given.max_winding * step.chord_m);
  const double outer_m = gate.distance_m(outer);
  if (outer_m >= most_m) return std::nullopt;
  const int furthest = corridor.beyond(gate.station, gate.inwards * (most_m - outer_m));
  const auto station = corridor.first_near(inner, gate.station, furthest, corridor.width_m);
  if (!station || corridor.first_near(outer, gate.station, *station, corridor.width_m)) {
    return std::nullopt;
  }
  if (*station == gate.station && gate.past_m(inner) * gate.inwards < 0) return std::nullopt;
  const double inner_m = std::abs(*station - gate.station) * corridor.spacing_m +
                         norm(inner - corridor.stations[*station]);
  if (outer_m + inner_m > most_m) return std::nullopt;
  const double share = (gate.inwards > 0 ? outer_m : inner_m) / (outer_m + inner_m);
  // Nothing was seen of it, so it costs as much as the worst crossing.
  return Passage{step.first + share, {}, given.miss_cost * corridor.width_m};
}

}  // namespace

std::optional<Passage> passage_in(const Pairing& pairing, const Gate& gate, const Step& step) {
  const Corridor& corridor = pairing.corridor;
  const double way_m =
      corridor.parameters.gate_reach_slack * pairing.reach_m(step.first, step.last);
  if (gate.distance_m(step.from) > corridor.width_m + way_m) return std::nullopt;

  std::optional<Passage> crossed, best;
  const auto consider = [&](const std::optional<Passage>& passage) {
    if (passage && (!best || passage->cost_m < best->cost_m)) best = passage;
  };
  Point from = step.from;
  consider(near_miss(corridor, gate, step.first, from));
  for (int i = step.first; i < step.last; ++i) {
    const Point to = pairing.point(i + 1);
    const auto here = crossing(corridor, gate, i, from, to);
    if (here && (gate.inwards > 0 || !crossed)) crossed = here;
    consider(near_miss(corridor, gate, i + 1, to));
    from = to;
  }
  consider(crossed || !step.sparse ? crossed : round_corner(corridor, gate, step));
  return best;
}

}  // namespace trodden::efforts
