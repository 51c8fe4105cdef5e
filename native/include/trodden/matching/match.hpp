// Map matching. `domain/matches.py` describes the result, field by field.
#pragma once

#include <cstdint>
#include <stdexcept>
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
  bool wrong_way, banned_turn, no_access, guessed, at_stay;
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

// Its message is for the user.
struct BadRecording : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// Time and memory are linear in the number of fixes, of which there must be one or more.
Match match(const Graph& graph, recordings::Fixes recording, Pace pace,
            const Parameters& parameters = {});

// Runs, and what lies between them, as lines on the earth, with every fix placed on them.
Match lay_out(const Model& model, const recordings::Fixes& recording, std::span<const Fix> fixes,
              std::span<const Anchor> anchors, std::span<const Run> runs);

}  // namespace trodden::matching
