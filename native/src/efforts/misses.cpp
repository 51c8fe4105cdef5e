// Why a track has no pass.
#include <algorithm>
#include <stdexcept>

#include "passes.hpp"

namespace trodden {
namespace {

using namespace efforts;

// How long after leaving the line a track's return to it still explains why it left.
constexpr double kShortcutM = 2000;

Miss miss_at_start(const Pairing& pairing, const char* reason) {
  const Point start = pairing.corridor.start.centre;
  Miss miss{reason, 0, 0, 0, norm(pairing.point(0) - start)};
  for (int i = 0; i + 1 < pairing.size(); ++i) {
    const Point from = pairing.point(i), to = pairing.point(i + 1);
    const double share = nearest_share(start, from, to);
    const double offset_m = norm(between(from, to, share) - start);
    if (offset_m < miss.offset_m) {
      miss.offset_m = offset_m;
      miss.track_index = std::llround(pairing.track.index_at(i + share));
    }
  }
  return miss;
}

// Where an alignment that never finished came to an end.
struct Stall {
  int frontier;     // Its station, which is up to a corridor's width ahead of the athlete.
  int fix;          // The fix nearest to that.
  int last_inside;  // The last fix in the corridor.
  int given_up;     // The fix at which the track was too far from the line, or else its last.
};

Stall stall_of(const Pairing& pairing, const Alignment& alignment) {
  const Corridor& corridor = pairing.corridor;
  const auto off_m = [&](int i) {
    return norm(pairing.point(i) - corridor.stations[alignment.station]);
  };
  const auto near = [&](int i, double radius_m) {
    return corridor.near_around(pairing.point(i), alignment.station, radius_m);
  };
  int fix = alignment.advanced_at;
  while (fix > 0 && off_m(fix - 1) < off_m(fix)) --fix;
  while (fix + 1 < pairing.size() && off_m(fix + 1) < off_m(fix)) ++fix;
  Stall stall{alignment.station, fix, fix, fix};
  while (stall.given_up + 1 < pairing.size() && near(++stall.given_up, corridor.lost_m())) {
    const auto station = near(stall.given_up, corridor.width_m);
    if (station && *station <= stall.frontier) stall.last_inside = stall.given_up;
  }
  return stall;
}

// Whether the track turns up further along the line than it has travelled since it stalled.
bool took_shortcut(const Pairing& pairing, const Stall& stall) {
  const Corridor& corridor = pairing.corridor;
  double looked_at_m = 0;
  for (int i = stall.fix + 1; i < pairing.size() && looked_at_m < kShortcutM; ++i) {
    const double travelled_m = pairing.reach_m(stall.fix, i);
    if (travelled_m < looked_at_m + corridor.spacing_m) continue;
    looked_at_m = travelled_m;
    const auto station =
        corridor.first_near(pairing.point(i), stall.frontier, corridor.last(), corridor.width_m);
    if (station && *station > corridor.beyond(stall.frontier, travelled_m) + 1) return true;
  }
  return false;
}

const char* reason_of(const Pairing& pairing, const Stall& stall) {
  const Corridor& corridor = pairing.corridor;
  if (took_shortcut(pairing, stall)) return "shortcut";
  const Point last_inside = pairing.point(stall.last_inside);
  if (norm(last_inside - corridor.stations[stall.frontier]) > 3 * corridor.width_m) {
    return "turned_back";
  }
  if (stall.last_inside == pairing.size() - 1) return "track_ended";
  return stall.frontier >= corridor.beyond(corridor.last(), -corridor.width_m) ? "missed_finish"
                                                                               : "left_segment";
}

}  // namespace

Miss find_miss(const Corridor& corridor, const PreparedTrack& track) {
  const Pairing pairing(corridor, track);
  if (pairing.size() == 0) throw std::invalid_argument("the track has no fixes");
  const Alignments found = align(pairing);
  const auto finished = std::ranges::min_element(
      found.finished, {}, [](const Finished& each) { return each.alignment.cost_m; });
  const bool whole = finished != found.finished.end();
  if (whole && !fault_of(pairing, *finished)) throw std::invalid_argument("the track has a pass");

  const std::optional<Alignment> best = whole ? finished->alignment : found.furthest;
  const double covered_m = best ? best->station * corridor.spacing_m - best->missed_m : 0;
  const bool under_way = covered_m > std::max(corridor.length_m() / 2, 2 * corridor.width_m);
  if (!under_way && !find_passes(corridor.reversed(), track).empty()) {
    return miss_at_start(pairing, "wrong_direction");
  }
  if (!best) return miss_at_start(pairing, "missed_start");

  const Stall stall = stall_of(pairing, *best);
  const int station =
      corridor.nearest(pairing.point(stall.fix),
                       corridor.beyond(stall.frontier, -2 * corridor.width_m), stall.frontier);
  const double along_m = station * corridor.spacing_m;
  const Point gave_up = pairing.point(whole ? stall.fix : stall.given_up);
  return {
      .reason = whole ? fault_of(pairing, *finished) : reason_of(pairing, stall),
      .progress = std::max(0.0, along_m - best->missed_m) / corridor.length_m(),
      .along_m = along_m,
      .track_index = track.fixes()[stall.fix].index,
      .offset_m = norm(gave_up - corridor.stations[corridor.nearest(gave_up, 0, corridor.last())])};
}

}  // namespace trodden
