// When a track goes through the start line and the finish line.
#pragma once

#include <optional>

#include "trodden/efforts.hpp"

namespace trodden::efforts {

// A step whose reach is longer than this may hide a bend that takes its chord out of the corridor.
inline constexpr double kSparseM = 25;
// By how much the way between two sparse fixes may exceed their reach, where it takes in a gate.
inline constexpr double kBendSlack = 1.1;

// Legs of the line that are further along than this from a gate are not mistaken for its own.
inline constexpr double kLegsM = 500;

// A difference in position that is more than a good receiver's noise.
inline constexpr double kNoiseM = 5;

// From one fix of a PreparedTrack to the next, on a corridor's plane.
struct Step {
  Point from, to;
  int index;  // Of the fix `from`.
  double reach_m;
  bool gap;

  bool sparse() const { return reach_m > kSparseM; }
};

// A track, seen from a corridor.
struct Pairing {
  const Corridor& corridor;
  const PreparedTrack& track;

  int size() const { return static_cast<int>(track.fixes().size()); }
  Point point(int i) const { return corridor.project(track.fixes()[i]); }
  double time_s(int i) const { return track.fixes()[i].time_s; }
  Step step(int i, Point from) const {
    const PreparedTrack::Fix& to = track.fixes()[i + 1];
    return {from, corridor.project(to), i, to.reach_m, to.gap};
  }
};

// Where a track went through a gate, or came nearest to it.
struct Passage {
  double position;  // In the PreparedTrack.
  Point offset;     // From the gate's centre.
  double short_m = 0;

  // Between near misses, being level with the gate counts for more than being in its middle.
  double miss_m() const { return short_m + norm(offset); }
};

// Where the step crosses the gate forwards, inside the corridor.
std::optional<Passage> crossing(const Corridor& corridor, const Corridor::Gate& gate,
                                const Step& step);

// The fix, if it is near enough to the gate for a pass to begin or end there.
std::optional<Passage> near_miss(const Corridor& corridor, const Corridor::Gate& gate, Point fix,
                                 int index);

// Whether the passage is clearly nearer to another leg of the line than to the gate's own.
bool on_other_leg(const Corridor& corridor, const Corridor::Gate& gate, const Passage& passage);

// Where a sparse step that ends on the line went through the start, if its chord cuts that corner.
std::optional<Passage> start_round_bend(const Corridor& corridor, const Step& step);

// Likewise for the finish, from a step that begins on the line near the given station.
std::optional<Passage> finish_round_bend(const Corridor& corridor, const Step& step, int station);

}  // namespace trodden::efforts
