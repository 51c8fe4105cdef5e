#include "passes.hpp"

#include <algorithm>

#include "timing.hpp"

namespace trodden::efforts {
namespace {

double progress_of(const Corridor& corridor, const Finished& finished) {
  const double short_m = std::max(0.0, dot(finished.alignment.start.offset, corridor.start.ahead)) +
                         std::max(0.0, -dot(finished.finish.offset, corridor.finish.ahead));
  return std::max(0.0, 1 - (finished.alignment.missed_m + short_m) / corridor.length_m());
}

Instant plain_instant(const Pairing& pairing, double position) {
  return {position, pairing.track.time_at(position)};
}

Pass pass_between(const Pairing& pairing, Instant from, Instant to, double progress,
                  double excursions_m) {
  const PreparedTrack& track = pairing.track;
  const double start = track.index_at(from.position), end = track.index_at(to.position);
  const double length_m = pairing.corridor.length_m();
  const bool distinct = std::round(start) < std::round(end);
  return {.start = start,
          .end = end,
          .start_index = std::llround(distinct ? start : std::floor(start)),
          .end_index = std::llround(distinct ? end : std::ceil(end)),
          .start_time_s = from.time_s,
          .end_time_s = to.time_s,
          .progress = progress,
          .jump_quality = length_m / (length_m + excursions_m),
          .cost_m = 0};
}

Pass timed(const Pairing& pairing, const Finished& finished) {
  const Alignment& alignment = finished.alignment;
  const Corridor& corridor = pairing.corridor;
  Instant start = instant_of(pairing, corridor.start, alignment.start, finished.finish.position);
  Instant finish = instant_of(pairing, corridor.finish, finished.finish, alignment.start.position);
  // On a segment so short that one stop is at both its ends, the stop counts.
  if (start.position >= finish.position || start.time_s >= finish.time_s) {
    start = plain_instant(pairing, alignment.start.position);
    finish = plain_instant(pairing, finished.finish.position);
  }
  Pass pass =
      pass_between(pairing, start, finish, progress_of(corridor, finished), finished.excursions_m);
  pass.cost_m = alignment.cost_m;
  return pass;
}

// Laps may share a stretch, where a segment's ends overlap, but not a third of their fixes.
bool overlap(const Finished& earlier, const Finished& later) {
  const auto fixes = [](const Finished& f) {
    return f.finish.position - f.alignment.start.position;
  };
  const double shared = earlier.finish.position - later.alignment.start.position;
  return shared > std::min(fixes(earlier), fixes(later)) / 3;
}

// The corridor of a very small loop takes in its far side, which runs the way that a reversed lap
// does. Sparse steps can then cover it all, but they enclose an area of the opposite sign.
bool circles_against(const Pairing& pairing, const Finished& finished) {
  const Corridor& corridor = pairing.corridor;
  if (corridor.loop_m2 == 0) return false;
  const int first = static_cast<int>(finished.alignment.start.position);
  const Point origin = pairing.point(first);
  double area_m2 = 0;
  for (int i = first; i < finished.finish.position; ++i) {
    area_m2 += cross(pairing.point(i) - origin, pairing.point(i + 1) - origin) / 2;
  }
  return area_m2 / corridor.loop_m2 < -0.25;
}

}  // namespace

const char* fault_of(const Pairing& pairing, const Finished& finished) {
  const Corridor& corridor = pairing.corridor;
  const EffortParameters& given = corridor.parameters;
  const Alignment& alignment = finished.alignment;
  const double sideways_m = norm(finished.finish.offset - alignment.start.offset);
  if (sideways_m > given.max_sideways * corridor.length_m()) return "crossed";
  if (circles_against(pairing, finished)) return "wrong_direction";
  if (progress_of(corridor, finished) < given.min_progress) return "strayed";
  if (alignment.max_shortfall_m > given.max_shortfall_widths * corridor.width_m) return "shortcut";
  if (alignment.on_line_votes < 0) return "alongside";
  if (alignment.unrecorded_m > given.max_unrecorded * corridor.length_m()) return "unrecorded";
  return nullptr;
}

}  // namespace trodden::efforts

namespace trodden {

using namespace efforts;

std::vector<Pass> find_passes(const Corridor& corridor, const PreparedTrack& track) {
  const Pairing pairing(corridor, track);
  const double clearly_m = corridor.parameters.clearly_cheaper * corridor.length_m();
  std::vector<Finished> chosen;
  for (const Finished& each : align(pairing).finished) {
    if (fault_of(pairing, each)) continue;
    const auto overlaps = [&](size_t back) {
      return back <= chosen.size() && overlap(chosen[chosen.size() - back], each);
    };
    if (!overlaps(1)) {
      chosen.push_back(each);
    } else if (!overlaps(2) && each.alignment.cost_m < chosen.back().alignment.cost_m - clearly_m) {
      chosen.back() = each;
    }
  }
  std::vector<Pass> passes;
  for (const Finished& each : chosen) passes.push_back(timed(pairing, each));
  return passes;
}

Pass fit(const Corridor& corridor, const PreparedTrack& track, double start, double end) {
  const Pairing pairing(corridor, track);
  const auto [first, last] = track.fixes_spanning(start, end);
  const auto inside = [&](Point fix) {
    return corridor.first_near(fix, 0, corridor.last(), corridor.width_m).has_value();
  };
  std::vector<bool> visited(corridor.stations.size());
  std::vector<Covered> covered;
  Excursions excursions(corridor);
  for (Stepper steps(pairing, first, last); !steps.done();) {
    const Step step = steps.next();
    const bool ends_inside = inside(step.to);
    const bool bridged = step.sparse && ends_inside && inside(step.from);
    excursions.add(step, ends_inside);
    covered.clear();
    find_covered(corridor, step, 0, corridor.last(), covered);
    for (const Covered& each : covered) {
      const bool onwards = dot(step.heading, corridor.course[each.station]) > 0;
      if (each.seen || (bridged && onwards)) visited[each.station] = true;
    }
  }
  const double progress = std::ranges::count(visited, true) / static_cast<double>(visited.size());
  return pass_between(pairing, plain_instant(pairing, first), plain_instant(pairing, last),
                      progress, excursions.total_m());
}

}  // namespace trodden
