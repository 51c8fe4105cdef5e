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

std::vector<Run> runs_of(const Graph& graph, const Path& path, std::span<const Fix> fixes,
                         std::span<const Anchor> anchors, Noise noise);

}  // namespace trodden::matching
