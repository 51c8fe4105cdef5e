#include "attempt.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// Metres of line that a metre of travel pays for: an honest pass takes the inside of each bend.
constexpr double kCreditPerM = 1.15;
// What can be saved up. It is little, so that a long straight does not pay for a later shortcut.
constexpr double kSavedCreditM = 25;
// How much of the line a pass may miss at a time, and how far away it may go meanwhile.
constexpr double kDetourM = 150;
// By how much a missed stretch may be longer than the straight way past it, in corridor widths.
constexpr double kCutWidths = 0.6;
// How far an athlete may double back along the line. It bounds the work for each fix.
constexpr double kDoubleBackM = 5000;
// What leaving the corridor costs in jump quality, on top of the distance travelled outside.
constexpr double kJumpM = 100;
// After a detour, a lenient attempt looks this many times the detour's length ahead.
constexpr double kLenientLookAhead = 3;

// The least share of the step, from `share` on, at which it is within `radius_m` of p.
std::optional<double> first_within(const Step& step, double share, Point p, double radius_m) {
  const Point move = step.to - step.from, away = between(step.from, step.to, share) - p;
  const double outside = dot(away, away) - radius_m * radius_m;
  if (outside <= 0) return share;
  const double closing = -dot(away, move), root2 = closing * closing - dot(move, move) * outside;
  if (closing <= 0 || root2 < 0) return std::nullopt;
  share += outside / (closing + std::sqrt(root2));
  return share <= 1 ? std::optional(share) : std::nullopt;
}

}  // namespace

Attempt::Attempt(const Corridor& corridor, Passage start, bool lenient)
    : corridor_(&corridor),
      start_(start),
      lenient_(lenient),
      credit_m_(corridor.width_m + corridor.short_m),
      advanced_at_(static_cast<int>(start.position)),
      inside_at_(advanced_at_),
      seen_at_(advanced_at_),
      advanced_from_(corridor.start.centre + start.offset) {}

void Attempt::follow(const Step& step) {
  const Corridor& line = *corridor_;
  const int before = frontier_;
  double share = std::max(0.0, start_.position - step.index);
  credit_m_ += kCreditPerM * step.reach_m * (1 - share);
  blind_ |= step.sparse();
  seen_at_ = step.index + 1;

  share = sweep(step, share);
  if (blind_) bridge(step);
  const auto at_frontier = [&] {
    return norm(step.to - line.stations[frontier_]) <= line.width_m + line.spacing_m / 2;
  };
  if (!at_frontier()) rejoin(step.to);
  if (step.gap) unrecorded_m_ += (frontier_ - before) * line.spacing_m;

  if (!lenient_) {
    const bool arrived = frontier_ == line.last();
    const bool gone_by = !at_frontier() || (arrived && line.finish.past_m(step.to) > 0);
    if (arrived) approach_finish(step, share);
    if (!over_ && gone_by && advanced_at_ == step.index && !left_at_) {
      if (const auto passage = finish_round_bend(line, step, before)) {
        frontier_ = line.last();
        finish_ = passage;
        over_ = true;
      }
    }
  }
  stalled_m_ += step.reach_m;
  if (frontier_ > before) {
    advanced_at_ = seen_at_;
    advanced_from_ = step.to;
    stalled_m_ = 0;
  }
  if (!over_) keep_watch(step, at_frontier());
}

void Attempt::end() { over_ = true; }

double Attempt::jump_quality() const {
  return corridor_->length_m() / (corridor_->length_m() + jumps_m_);
}

// Takes the stations that the step's chord comes near, in order. Returns the share that it took.
double Attempt::sweep(const Step& step, double share) {
  const Corridor& line = *corridor_;
  for (; frontier_ < line.last(); ++frontier_) {
    const double cost_m = line.least_m[frontier_ + 1] - line.least_m[frontier_];
    if (cost_m > credit_m_) break;
    const auto reached = first_within(step, share, line.stations[frontier_ + 1], line.width_m);
    if (!reached) break;
    share = *reached;
    credit_m_ -= cost_m;
  }
  return share;
}

int Attempt::furthest_affordable() const {
  const auto& least_m = corridor_->least_m;
  const auto dearer = std::upper_bound(least_m.begin() + frontier_ + 1, least_m.end(),
                                       least_m[frontier_] + credit_m_);
  return static_cast<int>(dearer - least_m.begin()) - 1;
}

// Between sparse fixes, the athlete is taken to have kept to the line, if there was time to.
void Attempt::bridge(const Step& step) {
  const Corridor& line = *corridor_;
  const auto station = line.first_near(step.to, furthest_affordable(), frontier_, line.width_m);
  if (!station) return;
  // Two fixes in one place, with most of the segment between them, are a rest and not a lap.
  const double bridged_m = (*station - frontier_) * line.spacing_m;
  if (bridged_m > line.length_m() / 2 && bridged_m > 4 * norm(step.to - step.from)) return;
  credit_m_ -= line.least_m[*station] - line.least_m[frontier_];
  frontier_ = *station;
}

// Picks the line up further on, unless what lies between is too long or was cut off.
void Attempt::rejoin(Point fix) {
  const Corridor& line = *corridor_;
  if (frontier_ == line.last()) return;
  double ahead_m = kDetourM;
  if (lenient_) ahead_m += frontier_ == 0 ? line.length_m() : kLenientLookAhead * stalled_m_;
  const int furthest = std::max(frontier_ + 1, line.beyond(frontier_, ahead_m));
  const auto station = line.first_near(fix, frontier_ + 1, furthest, line.width_m);
  if (!station) return;
  const double straight_m = std::max(norm(fix - advanced_from_),
                                     norm(line.stations[*station] - line.stations[frontier_]));
  const double cut_m = (*station - frontier_) * line.spacing_m - straight_m;
  if (!lenient_ && cut_m > kCutWidths * line.width_m) return;
  skipped_ += *station - frontier_ - 1;
  frontier_ = *station;
}

// Notes when the track leaves the corridor, and gives up when it has gone too far to come back.
void Attempt::keep_watch(const Step& step, bool at_frontier) {
  const Corridor& line = *corridor_;
  const auto near_line = [&](int from, double radius_m) {
    return line.first_near(step.to, from, line.beyond(frontier_, -kDoubleBackM), radius_m);
  };
  if (at_frontier || near_line(frontier_, line.width_m)) {
    inside_at_ = seen_at_;
    left_at_.reset();
    blind_ = false;
  } else {
    if (!left_at_) {
      left_at_ = step.to;
      jumps_m_ += kJumpM;
    }
    jumps_m_ += norm(step.to - step.from);
    const bool lost = norm(step.to - *left_at_) > kDetourM + line.width_m ||
                      (step.sparse() && !near_line(furthest_affordable(), kDetourM));
    over_ = lost && !lenient_;
  }
  // A sparse step's reach is only an estimate, so its neighbours make up for it.
  if (!blind_) credit_m_ = std::min(credit_m_, std::max(kSavedCreditM, step.reach_m / 2));
}

// The finish is the first crossing, or else the nearest approach once the track has gone away.
void Attempt::approach_finish(const Step& step, double share) {
  const Corridor& line = *corridor_;
  const auto crossed = crossing(line, line.finish, step);
  if (crossed && crossed->position >= step.index + share) {
    finish_ = crossed;
    over_ = true;
  } else if (const auto near = near_miss(line, line.finish, step.to, seen_at_)) {
    if (!finish_ || near->miss_m() < finish_->miss_m()) finish_ = near;
  } else if (finish_ && line.finish.distance_m(step.to) > line.visit_m) {
    over_ = true;
  }
}

}  // namespace trodden::efforts
