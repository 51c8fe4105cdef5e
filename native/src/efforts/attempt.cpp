#include "attempt.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// Metres of line that a metre of travel pays for: an honest pass takes the inside of each bend.
constexpr double kCreditPerM = 1.15;
// What can be saved up. It is little, so that a long straight does not pay for a later shortcut.
constexpr double kSavedCreditM = 25;
// By how many corridor widths the stations taken may run ahead of the travel that pays for them.
// Zigzags of 25 m in the line cost an honest pass up to about one and a half.
constexpr double kDebtWidths = 2;
// Travel is that of a point towed on a rope this long, or a walker's jitter would double it.
constexpr double kJitterM = 8;
// Between two sparse fixes, an athlete went at most this many times as far as their pace suggests.
constexpr double kReachSlack = 1.4;
// How much of the line a pass may miss at a time, and how far away it may go meanwhile.
constexpr double kDetourM = 150;
// By how much a missed stretch may be longer than the straight way past it, in corridor widths.
constexpr double kCutWidths = 0.6;
// How far an athlete may double back along the line. It bounds the work for each fix.
constexpr double kDoubleBackM = 5000;
// What leaving the corridor costs in jump quality, on top of the distance travelled outside.
constexpr double kJumpM = 100;
// Noise takes a parallel road into the corridor now and then, so most of a pass must be nearer.
constexpr double kUsualWidths = 0.85;
constexpr double kVoteEveryM = 10;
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
      doubtful_(on_other_leg(corridor, corridor.start, start)),
      credit_m_(corridor.width_m + corridor.short_m),
      debt_m_(-credit_m_),
      towed_(corridor.start.centre + start.offset),
      advanced_at_(static_cast<int>(start.position)),
      inside_at_(advanced_at_),
      seen_at_(advanced_at_),
      advanced_from_(towed_),
      voted_at_(towed_) {}

void Attempt::follow(const Step& step) {
  const int before = frontier_;
  double share = std::max(0.0, start_.position - step.index);
  earn_credit(step, share);
  stalled_m_ += step.reach_m;
  blind_ |= step.sparse();
  seen_at_ = step.index + 1;

  share = sweep(step, share);
  if (blind_) bridge(step);
  if (!at_frontier(step.to)) rejoin(step.to);
  if (!owed_.empty()) make_up(step.to);
  if (!lenient_) seek_finish(step, share, before);

  if (frontier_ > before) note_advance(step, before);
  if (over_) return;
  vote_on_side(step.to);
  keep_watch(step);
}

void Attempt::earn_credit(const Step& step, double share) {
  const double dragged_m = tow(towed_, step.to, kJitterM);
  const double travel_m = step.sparse() ? step.reach_m * (1 - share) : dragged_m;
  travelled_m_ += travel_m;
  credit_m_ += kCreditPerM * travel_m;
  debt_m_ -= kCreditPerM * travel_m;
}

void Attempt::note_advance(const Step& step, int from_station) {
  const Corridor& line = *corridor_;
  debt_m_ += line.least_m[frontier_] - line.least_m[from_station];
  cut_bends_ |= debt_m_ > kDebtWidths * line.width_m + step.reach_m / 2;
  if (at_frontier(step.to)) debt_m_ = std::max(0.0, debt_m_);
  if (step.gap) unrecorded_m_ += (frontier_ - from_station) * line.spacing_m;
  advanced_at_ = seen_at_;
  advanced_from_ = step.to;
  stalled_m_ = 0;
  stalled_votes_ = 0;
}

bool Attempt::at_frontier(Point fix) const {
  const Corridor& line = *corridor_;
  return norm(fix - line.stations[frontier_]) <= line.width_m + line.spacing_m / 2;
}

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
  // The line's cost alone is too low at a hairpin, where the corridor and the rope both help.
  const auto in_reach = [&](Point place) {
    return norm(place - step.from) + norm(step.to - place) <=
           kReachSlack * step.reach_m + 2 * line.width_m;
  };
  reachable_ = std::max(reachable_, frontier_);
  while (reachable_ < line.last() && in_reach(line.stations[reachable_ + 1])) ++reachable_;
  const auto station = line.first_near(step.to, furthest_affordable(), frontier_, line.width_m);
  // Two fixes in one place, with most of the segment between them, are a rest and not a lap.
  if (!station || *station > reachable_ || line.loops_between(frontier_, *station)) return;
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
  for (int k = std::max(frontier_ + 1, line.beyond(*station, -kDetourM)); k < *station; ++k) {
    owed_.push_back(k);
  }
  frontier_ = *station;
}

void Attempt::make_up(Point fix) {
  const Corridor& line = *corridor_;
  const int rear = line.beyond(frontier_, -kDetourM);
  std::erase_if(owed_, [&](int station) { return station < rear; });
  skipped_ -= std::erase_if(
      owed_, [&](int station) { return norm(fix - line.stations[station]) <= line.width_m; });
}

// Notes when the track leaves the corridor, and gives up when it has gone too far to come back.
void Attempt::keep_watch(const Step& step) {
  const Corridor& line = *corridor_;
  const auto near_line = [&](int from, double radius_m) {
    return line.first_near(step.to, from, line.beyond(frontier_, -kDoubleBackM), radius_m);
  };
  if (at_frontier(step.to) || near_line(frontier_, line.width_m)) {
    inside_at_ = seen_at_;
    left_at_.reset();
    blind_ = false;
    reachable_ = frontier_;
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

// Votes go by distance, and stop during a long stay, so that a rest beside the line has little say.
// A fix outside the corridor votes twice.
void Attempt::vote_on_side(Point fix) {
  const Corridor& line = *corridor_;
  if (norm(fix - voted_at_) < kVoteEveryM || stalled_votes_ >= kDetourM / kVoteEveryM) return;
  ++stalled_votes_;
  voted_at_ = fix;
  const int rear = line.beyond(frontier_, -kDetourM - 2 * line.width_m);
  const auto within = [&](double widths) {
    return line.first_near(fix, frontier_, rear, widths * line.width_m);
  };
  side_votes_ += within(kUsualWidths) ? 1 : within(1) ? -1 : -2;
}

// The finish is the first crossing, or else the nearest approach once the track has gone away.
// On switchbacks, a passage on an earlier leg stands only until a better one comes.
void Attempt::seek_finish(const Step& step, double share, int from_station) {
  const Corridor& line = *corridor_;
  const bool arrived = frontier_ == line.last();
  auto through = arrived ? crossing(line, line.finish, step) : std::nullopt;
  if (through && through->position < step.index + share) through.reset();
  const bool gone_by = !at_frontier(step.to) || (arrived && line.finish.past_m(step.to) > 0);
  const bool from_line = advanced_at_ == step.index && start_.position < step.index && !left_at_;
  if (!through && gone_by && from_line) {
    through = finish_round_bend(line, step, from_station);
  }
  if (through && !on_other_leg(line, line.finish, *through)) {
    frontier_ = line.last();
    finish_ = through;
    over_ = true;
  } else if (arrived) {
    const auto near = through ? through : near_miss(line, line.finish, step.to, seen_at_);
    if (near && (!finish_ || near->miss_m() < finish_->miss_m())) finish_ = near;
    const bool gone = finish_ && line.finish.distance_m(step.to) > line.visit_m;
    over_ = gone && (stalled_m_ > kLegsM || !on_other_leg(line, line.finish, *finish_));
  }
}

}  // namespace trodden::efforts
