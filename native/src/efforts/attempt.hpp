// One try at a segment: from a passage through the start, it takes the stations in order.
#pragma once

#include "gates.hpp"

namespace trodden::efforts {

class Attempt {
 public:
  // A lenient attempt only measures: it rejoins the line after any detour, and never finishes.
  Attempt(const Corridor& corridor, Passage start, bool lenient = false);

  // Takes the track's next step, or the part of it that lies after the start.
  void follow(const Step& step);
  // The track has no more steps.
  void end() { over_ = true; }

  // A finished attempt has a finish; one that is over without it has failed.
  bool over() const { return over_; }
  // Whether it began on another leg of the line, beside the start.
  bool doubtful() const { return doubtful_; }
  const Passage& start() const { return start_; }
  const std::optional<Passage>& finish() const { return finish_; }

  // The furthest station taken. It runs up to a corridor's width ahead of the athlete.
  int frontier() const { return frontier_; }
  double covered_m() const { return (frontier_ - skipped_) * corridor_->spacing_m; }
  double travelled_m() const { return travelled_m_; }
  double unrecorded_m() const { return unrecorded_m_; }
  double jump_quality() const;
  // Whether it went straight through a run of bends.
  bool cut_bends() const { return cut_bends_; }
  // Whether most of the way lay outside the corridor or at its very edge.
  bool kept_aside() const { return side_votes_ < 0; }

  // The last fix that moved the frontier, the last one in the corridor, and the last one seen.
  int advanced_at() const { return advanced_at_; }
  int inside_at() const { return inside_at_; }
  int seen_at() const { return seen_at_; }

 private:
  void earn_credit(const Step& step, double share);
  void note_advance(const Step& step, int from_station);
  double sweep(const Step& step, double share);
  void bridge(const Step& step);
  void rejoin(Point fix);
  void make_up(Point fix);
  void keep_watch(const Step& step);
  void vote_on_side(Point fix);
  void seek_finish(const Step& step, double share, int from_station);
  bool at_frontier(Point fix) const;
  int furthest_affordable() const;

  const Corridor* corridor_;
  Passage start_;
  std::optional<Passage> finish_;
  bool lenient_, doubtful_, over_ = false;

  int frontier_ = 0, skipped_ = 0;
  // The latest of the skipped stations. On tight bends, the athlete may yet come by them.
  std::vector<int> owed_;
  // Travel that has not yet been spent on stations. A shortcut runs out of it.
  double credit_m_;
  // What the stations taken have cost beyond the travel. It counts those that were skipped on
  // rejoining the line, which are free of credit, so that many small cuts add up.
  double debt_m_;
  bool cut_bends_ = false;
  Point towed_;
  double travelled_m_ = 0;
  // Whether a sparse step has been taken since the track was last seen in the corridor.
  bool blind_ = false;
  // While it is blind, the furthest station that its steps had the time to go by, in order.
  int reachable_ = 0;
  double unrecorded_m_ = 0;

  int advanced_at_, inside_at_, seen_at_;
  Point advanced_from_;
  double stalled_m_ = 0;
  // The first fix outside the corridor, while the track stays outside.
  std::optional<Point> left_at_;
  double jumps_m_ = 0;

  Point voted_at_;
  int side_votes_ = 0, stalled_votes_ = 0;
};

}  // namespace trodden::efforts
