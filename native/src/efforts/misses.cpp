// Why a track has no pass.
#include <algorithm>
#include <ranges>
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

bool passes_in_reverse(const Pairing& pairing) {
  Corridor reversed = pairing.corridor;
  std::ranges::reverse(reversed.stations);
  std::ranges::reverse(reversed.least_m);
  for (double& least_m : reversed.least_m) least_m = pairing.corridor.least_m.back() - least_m;
  reversed.start = {pairing.corridor.finish.centre, pairing.corridor.finish.ahead * -1, 0};
  reversed.finish = {pairing.corridor.start.centre, pairing.corridor.start.ahead * -1,
                     reversed.last()};
  return !find_passes(reversed, pairing.track).empty();
}

// Whether the track turns up further along the line than it has travelled since it stalled.
bool took_shortcut(const Pairing& pairing, const Attempt& attempt) {
  const Corridor& corridor = pairing.corridor;
  const auto& fixes = pairing.track.fixes();
  double looked_at_m = 0;
  for (int i = attempt.advanced_at() + 1; i < pairing.size() && looked_at_m < kShortcutM; ++i) {
    const double travelled_m = fixes[i].total_reach_m - fixes[attempt.advanced_at()].total_reach_m;
    if (travelled_m < looked_at_m + corridor.spacing_m) continue;
    looked_at_m = travelled_m;
    const auto station = corridor.first_near(pairing.point(i), attempt.frontier(), corridor.last(),
                                             corridor.width_m);
    if (station && *station > corridor.beyond(attempt.frontier(), travelled_m)) return true;
  }
  return false;
}

const char* reason_of(const Pairing& pairing, const Attempt& attempt) {
  const Corridor& corridor = pairing.corridor;
  if (attempt.finish()) return judge(pairing, attempt).fault;
  if (took_shortcut(pairing, attempt)) return "shortcut";
  const Point last_inside = pairing.point(attempt.inside_at());
  if (norm(last_inside - corridor.stations[attempt.frontier()]) > 3 * corridor.width_m) {
    return "turned_back";
  }
  if (attempt.inside_at() == pairing.size() - 1) return "track_ended";
  return attempt.frontier() == corridor.last() ? "missed_finish" : "left_segment";
}

}  // namespace

Miss find_miss(const Corridor& corridor, const PreparedTrack& track) {
  const Pairing pairing{corridor, track};
  if (pairing.size() == 0) throw std::invalid_argument("the track has no fixes");
  const std::optional<Attempt> attempt = run_attempts(pairing).furthest;
  if (attempt && attempt->finish() && !judge(pairing, *attempt).fault) {
    throw std::invalid_argument("the track has a pass");
  }
  const bool under_way = attempt && attempt->covered_m() > corridor.length_m() / 2 &&
                         attempt->covered_m() > 2 * corridor.width_m;
  if (!under_way && passes_in_reverse(pairing)) return miss_at_start(pairing, "wrong_direction");
  if (!attempt) return miss_at_start(pairing, "missed_start");

  // The frontier runs ahead of the athlete, who was at the nearest of the stations just behind it.
  const int frontier = attempt->frontier();
  const int station = corridor.nearest(pairing.point(attempt->advanced_at()),
                                       corridor.beyond(frontier, -2 * corridor.width_m), frontier);
  const double ahead_m = (frontier - station) * corridor.spacing_m;
  const Point gave_up = pairing.point(attempt->seen_at());
  const Point nearest = corridor.stations[corridor.nearest(gave_up, 0, corridor.last())];
  return {.reason = reason_of(pairing, *attempt),
          .progress = std::max(0.0, attempt->covered_m() - ahead_m) / corridor.length_m(),
          .along_m = station * corridor.spacing_m,
          .track_index = track.fixes()[attempt->advanced_at()].index,
          .offset_m = norm(gave_up - nearest)};
}

}  // namespace trodden
