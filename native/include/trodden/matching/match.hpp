// Map matching. `domain/matches.py` describes the result, field by field.
#pragma once

#include <cstdint>
#include <vector>

#include "trodden/matching/anchors.hpp"
#include "trodden/matching/graph.hpp"
#include "trodden/matching/runs.hpp"

namespace trodden::matching {

struct MatchedPart {
  int64_t first_point, end_point, first_edge, end_edge, first_fix, end_fix;
  double confidence;
};

struct MatchedEdge {
  int64_t arc, first_point, end_point;
  double from_m, to_m, enter_s, exit_s, confidence;
};

struct MatchedFix {
  LonLat place{NAN, NAN};
  double offset_m = NAN, along_m = NAN;
  int32_t part = -1, edge = -1;
};

struct Match {
  std::vector<LonLat> points;
  std::vector<MatchedPart> parts;
  std::vector<MatchedEdge> edges;
  std::vector<MatchedFix> fixes;
  double noise_m = 0;
};

// Time and memory are linear in the number of fixes, of which there must be one or more.
Match match(const Graph& graph, const Recording& recording, Pace pace);

// Runs, and what lies between them, as lines on the earth, with every fix placed on them.
Match lay_out(const Graph& graph, const Recording& recording, std::span<const Fix> fixes,
              std::span<const Anchor> anchors, Noise noise, Pace pace, std::span<const Run> runs);

}  // namespace trodden::matching
