// The cheapest alignments of a track's steps to a line's stations, from the start to the finish.
//
// An alignment puts the end of each step at a station, never going back. With cost(i, k) that of
// the cheapest one whose step i ends at station k,
//
//   cost(i, k) = min over j <= k of cost(i - 1, j) + transition(i, j, k) + emission(i, k)
//   transition = |length of the line from j to k - reach of the step| + miss_cost * length missed
//   emission   = reach * min(1, distance from the step's end to station k / width)
//
// It may begin at any passage through the start, and end at any through the finish. This is
// Viterbi's algorithm with a beam. tests/kernels/effort_reference.py fills the whole table.
#pragma once

#include "gates.hpp"

namespace trodden::efforts {

// An alignment so far, with the totals along it that tell whether it counts.
struct Alignment {
  int station = 0;
  double cost_m = 0;
  Passage start;
  int advanced_at = 0;      // The fix at which it last moved on.
  int on_line_votes = 0;    // Fixes near the line, less those beside it.
  double missed_m = 0;      // Of the line, that no step covered.
  double unrecorded_m = 0;  // Of the line, that lay in gaps.
  // By how much the course is longer than the track, over the stretch up to here on which that is
  // most (a CUSUM), and the most that this has been.
  double shortfall_m = 0, max_shortfall_m = 0;
  double excursions_before_m = 0;
};

struct Finished {
  Alignment alignment;
  Passage finish;
  double excursions_m;
};

struct Alignments {
  // For each time that the track gets to the finish, the cheapest.
  std::vector<Finished> finished;
  std::optional<Alignment> furthest;
};

Alignments align(const Pairing& pairing);

}  // namespace trodden::efforts
