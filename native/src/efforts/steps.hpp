// A track as the alignment sees it: steps on a corridor's plane, and the stations that they cover.
#pragma once

#include "trodden/efforts.hpp"

namespace trodden::efforts {

// A track, seen from a corridor.
struct Pairing {
  // Throws unless both are on the earth or both on a plane.
  Pairing(const Corridor& corridor, const PreparedTrack& track);

  const Corridor& corridor;
  const PreparedTrack& track;

  int size() const { return static_cast<int>(track.fixes().size()); }
  Point point(int i) const { return corridor.project(track.fixes()[i]); }
  double time_s(int i) const { return track.fixes()[i].time_s; }
  // At most how far the athlete went from one fix to another.
  double reach_m(int from, int to) const {
    return track.fixes()[to].total_reach_m - track.fixes()[from].total_reach_m;
  }
};

// From one fix to a later one.
struct Step {
  int first, last;
  Point from, to;
  Point heading;  // A unit vector, or zero.
  double chord_m;
  double reach_m;  // How far the athlete went: the chord, or an estimate if the step is sparse.
  bool sparse;     // Whether they may have gone round a bend unseen.
  bool gap;
};

// Joins fixes into steps that are long enough for jitter, or a rest, to add no distance. A sparse
// step stays as it is, and a step ends where the track turns back.
class Stepper {
 public:
  Stepper(const Pairing& pairing, int first, int last);

  bool done() const { return at_ >= last_; }
  Step next();
  // Passes over fixes that cannot come within `radius_m` of a place.
  void skip_towards(Point place, double radius_m);

 private:
  int end_of_step() const;

  const Pairing& pairing_;
  const double least_m_;   // The length of a step.
  const double sparse_m_;  // A shorter step than this hides no bend that matters.
  const int last_;
  int at_;
  Point from_;
};

// A station that a step covers. It is `seen` if the step's chord goes along it, within the corridor
// and not against its course. Otherwise the step is sparse, and had the time to go by it.
struct Covered {
  int station;
  bool seen;
};

// Appends those among the stations from `first` to `last`.
void find_covered(const Corridor& corridor, const Step& step, int first, int last,
                  std::vector<Covered>& covered);

// Adds up a track's excursions from the corridor, for the jump quality.
class Excursions {
 public:
  explicit Excursions(const Corridor& corridor) : corridor_(corridor) {}

  void add(const Step& step, bool ends_inside) {
    if (!ends_inside) total_m_ += step.chord_m + inside_ * corridor_.parameters.jump_m;
    inside_ = ends_inside;
  }
  double total_m() const { return total_m_; }

 private:
  const Corridor& corridor_;
  bool inside_ = true;
  double total_m_ = 0;
};

}  // namespace trodden::efforts
