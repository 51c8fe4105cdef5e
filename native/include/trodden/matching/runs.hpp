// The stretches of a path that lie on the network, each cut to what was travelled.
#pragma once

#include <span>
#include <vector>

#include "trodden/matching/viterbi.hpp"

namespace trodden::matching {

// What was travelled of an arc, in metres along it.
struct Traversal {
  Arc arc;
  double from_m, to_m;
  double probability;
  double break_m = -1;     // the length of the map break that leads to it, if one does
  bool is_banned = false;  // the turn on to it
  bool starts_at_stay = false, ends_at_stay = false;
};

// The place on a run, in metres from its start, of an anchor's fix or of one close to it.
struct Pin {
  uint32_t anchor, fix;
  double along_m;
};

// It has one or more of each, and the pins never go backwards.
struct Run {
  std::vector<Traversal> traversals;
  std::vector<Pin> pins;
};

// Whether so short a distance in so long a time means that the journey was interrupted.
inline bool is_stay(const Model& model, double distance_m, double time_s) {
  const double travel_s = distance_m / model.pace.usual_mps;
  return time_s >= model.parameters.stay_s + model.parameters.crawl_ratio * travel_s;
}

std::vector<Run> runs_of(const Model& model, const Path& path, std::span<const Fix> fixes,
                         std::span<const Anchor> anchors);

}  // namespace trodden::matching
