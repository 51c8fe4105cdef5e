#include "passes.hpp"

#include <algorithm>
#include <stdexcept>

#include "timing.hpp"

namespace trodden::efforts {
namespace {

// Bounds the work for each fix. Only a segment of many laps has more than a few attempts at once.
constexpr size_t kMaxAttempts = 32;
// With less of the line than this, a track was beside it rather than on it.
constexpr double kMinProgress = 0.75;
// With less travel than this share of the line, a track went straight across its bends.
constexpr double kMinTravel = 0.72;
// A tunnel may hide most of a segment, but not all of it.
constexpr double kMaxUnrecorded = 0.75;
// A track that drifts sideways by this share of a segment's length crosses it, at 35° or more.
constexpr double kMaxSideways = 0.7;
// Of two passes over the same fixes, the later counts only if its ends are nearer by this much.
constexpr double kClearlyNearerM = 15;
// Up to here, distances on a plane are true enough to skip fixes by.
constexpr double kMaxSkipM = 100'000;

// Begins an attempt at each forward crossing of the start, and at the first near miss of a visit.
class StartWatch {
 public:
  explicit StartWatch(const Corridor& corridor) : corridor_(corridor) {}

  std::optional<Passage> at_fix(Point fix, int index) {
    if (corridor_.start.distance_m(fix) > corridor_.visit_m) visiting_ = false;
    return visiting_ ? std::nullopt : noted(near_miss(corridor_, corridor_.start, fix, index));
  }

  std::optional<Passage> on_step(const Step& step) {
    const auto crossed = crossing(corridor_, corridor_.start, step);
    return noted(crossed ? crossed : start_round_bend(corridor_, step));
  }

 private:
  std::optional<Passage> noted(std::optional<Passage> passage) {
    visiting_ |= passage.has_value();
    return passage;
  }

  const Corridor& corridor_;
  bool visiting_ = false;
};

// The first fix from i on whose next step can reach the start.
int skip_towards_start(const Pairing& pairing, int i, Point fix) {
  const auto fixes = std::span(pairing.track.fixes()).subspan(i);
  const double away_m = std::min(pairing.corridor.start.distance_m(fix), kMaxSkipM);
  const double needed_m = (away_m - pairing.corridor.width_m) / kBendSlack;
  if (needed_m <= fixes[1].reach_m) return i;
  const auto within = std::ranges::lower_bound(fixes, fixes[0].total_reach_m + needed_m, {},
                                               &PreparedTrack::Fix::total_reach_m);
  return i + std::max(0, static_cast<int>(within - fixes.begin()) - 1);
}

// Moves out the attempts that are over, and drops each that a later one has caught up with, unless
// that one began on another leg of the line.
void retire(std::vector<Attempt>& live, Outcome& outcome) {
  for (size_t i = 0; i < live.size();) {
    const Attempt& attempt = live[i];
    const bool overtaken = std::any_of(live.begin() + i + 1, live.end(), [&](const Attempt& later) {
      return later.frontier() >= attempt.frontier() && (later.finish() || !later.over()) &&
             (!later.doubtful() || attempt.doubtful());
    });
    if (!overtaken && !attempt.over()) {
      ++i;
      continue;
    }
    if (!overtaken && attempt.finish()) outcome.finished.push_back(attempt);
    const bool further = !outcome.furthest || attempt.covered_m() > outcome.furthest->covered_m();
    if (!overtaken && further) outcome.furthest = attempt;
    live.erase(live.begin() + i);
  }
}

Pass pass_of(const Pairing& pairing, const Attempt& attempt, double from, double to,
             double covered_m) {
  const PreparedTrack& track = pairing.track;
  const double start = track.index_at(from), end = track.index_at(to);
  const bool distinct = std::round(start) < std::round(end);
  return {.start = start,
          .end = end,
          .start_index = std::llround(distinct ? start : std::floor(start)),
          .end_index = std::llround(distinct ? end : std::ceil(end)),
          .start_time_s = track.time_at(from),
          .end_time_s = track.time_at(to),
          .progress = std::clamp(covered_m / pairing.corridor.length_m(), 0.0, 1.0),
          .jump_quality = attempt.jump_quality()};
}

// Laps may share a stretch, where a segment's ends overlap, but not most of their fixes.
bool mostly_shared(const Pass& earlier, const Pass& later) {
  const double shorter = std::min(earlier.end - earlier.start, later.end - later.start);
  return earlier.end - later.start > shorter / 3;
}

void check_pairing(const Pairing& pairing) {
  if (pairing.corridor.plane.has_value() == pairing.track.on_plane()) {
    throw std::invalid_argument("the line and the track must both be on the earth or on a plane");
  }
}

}  // namespace

Outcome run_attempts(const Pairing& pairing) {
  check_pairing(pairing);
  Outcome outcome;
  if (pairing.size() == 0) return outcome;
  std::vector<Attempt> live;
  const auto begin = [&](const std::optional<Passage>& start) {
    if (start && live.size() < kMaxAttempts) live.emplace_back(pairing.corridor, *start);
  };
  StartWatch watch(pairing.corridor);
  Point fix = pairing.point(0);
  for (int i = 0; i + 1 < pairing.size(); ++i) {
    begin(watch.at_fix(fix, i));
    if (const int next = live.empty() ? skip_towards_start(pairing, i, fix) : i; next > i) {
      fix = pairing.point(next);
      i = next - 1;
      continue;
    }
    const Step step = pairing.step(i, fix);
    begin(watch.on_step(step));
    for (Attempt& attempt : live) attempt.follow(step);
    retire(live, outcome);
    fix = step.to;
  }
  for (Attempt& attempt : live) attempt.end();
  retire(live, outcome);
  return outcome;
}

Verdict judge(const Pairing& pairing, const Attempt& attempt) {
  const Corridor& corridor = pairing.corridor;
  const Passage finish = settle_finish(pairing, attempt.start().position, *attempt.finish());
  const Passage start = settle_start(pairing, attempt.start(), finish.position);
  const double short_m = std::max(0.0, dot(start.offset, corridor.start.ahead)) +
                         std::max(0.0, -dot(finish.offset, corridor.finish.ahead));
  Verdict verdict{
      pass_of(pairing, attempt, start.position, finish.position, attempt.covered_m() - short_m),
      start.miss_m() + finish.miss_m()};
  if (verdict.pass.progress < kMinProgress) {
    verdict.fault = "strayed";
  } else if (attempt.cut_bends() ||
             attempt.travelled_m() + corridor.short_m < kMinTravel * corridor.likely_m) {
    verdict.fault = "shortcut";
  } else if (attempt.kept_aside()) {
    verdict.fault = "alongside";
  } else if (attempt.unrecorded_m() > kMaxUnrecorded * corridor.length_m()) {
    verdict.fault = "unrecorded";
  } else if (norm(finish.offset - start.offset) > kMaxSideways * corridor.length_m()) {
    verdict.fault = "crossed";
  }
  return verdict;
}

}  // namespace trodden::efforts

namespace trodden {

using namespace efforts;

std::vector<Pass> find_passes(const Corridor& corridor, const PreparedTrack& track) {
  const Pairing pairing{corridor, track};
  std::vector<Pass> passes;
  double last_miss_m = 0;
  for (const Attempt& attempt : run_attempts(pairing).finished) {
    const auto [pass, miss_m, fault] = judge(pairing, attempt);
    if (fault) continue;
    if (!passes.empty() && mostly_shared(passes.back(), pass)) {
      if (miss_m > last_miss_m - kClearlyNearerM) continue;
      passes.pop_back();
    }
    passes.push_back(pass);
    last_miss_m = miss_m;
  }
  return passes;
}

Pass fit(const Corridor& corridor, const PreparedTrack& track, double start, double end) {
  const Pairing pairing{corridor, track};
  check_pairing(pairing);
  const auto [first, last] = track.fixes_spanning(start, end);
  Point fix = pairing.point(first);
  Attempt attempt(corridor, {static_cast<double>(first), fix - corridor.start.centre}, true);
  for (int i = first; i < last; ++i) {
    const Step step = pairing.step(i, fix);
    attempt.follow(step);
    fix = step.to;
  }
  return pass_of(pairing, attempt, first, last, attempt.covered_m());
}

}  // namespace trodden
