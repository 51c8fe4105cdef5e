// When the traveller was where on a match's line, between the fixes too.
#pragma once

#include <span>
#include <vector>

#include "trodden/matching/match.hpp"

namespace trodden::matching {

class Timetable {
 public:
  Timetable(const Model& model, size_t fix_count) : model_(model) { knots_.reserve(fix_count); }

  // Fixes must come in order. Distances count from the start of the whole line.
  void add(const Fix& fix, double along_m, bool is_on_road);

  // Gives a pass its times, and less confidence if the fixes around it are far apart. Passes must
  // come in order, once all the fixes are in. `follows` is the pass that leads straight on to it.
  void fill_in(MatchedEdge& pass, const Traversal& traversal, double start_m,
               const MatchedEdge* follows, bool is_last);

 private:
  struct Knot {
    double along_m, time_s;
    bool is_unseen;  // the way to it from the knot before
  };

  // Moves on to the knots around a place, and gives the time at which it was reached.
  double time_at(double along_m);

  const Model& model_;
  std::vector<Knot> knots_;
  size_t before_ = 0, after_ = 0;
};

}  // namespace trodden::matching
