// Finds an anchor's candidates, and the routes to them, by a bounded A* search from each
// hypothesis.
#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

#include "trodden/matching/layer.hpp"

namespace trodden::matching {

// A track that would take far longer than any real one.
struct TooMuchWork : std::runtime_error {
  TooMuchWork() : std::runtime_error("the search for routes was given up") {}
};

class Search {
 public:
  Search(const Graph& graph, RouteTree& routes, Layer& layer)
      : graph_(graph), routes_(routes), layer_(layer) {}

  // Offers the layer all that some hypotheses, best first, can become at an added cost.
  void advance(std::span<const Hypothesis> hypotheses, double cost, const Step& step,
               const Anchor& anchor);
  // Offers the layer every arc near the anchor, to a hypothesis that is off the road.
  void join(const Hypothesis& from, Noise noise, const Anchor& anchor);
  // Gives up at once if the work on this share of the track shows that the whole is far too much.
  void check_progress(double share) const;

 private:
  // An arc that the search has reached. The cost and the distance are those at its start.
  struct Label {
    Arc arc;
    Entry entry;
    uint32_t parent;  // a label; for the first of a search, the link before its own
    uint32_t link;    // made only once a candidate needs it
    double cost, travelled_m, felt_m;

    bool is_first = false, is_beaten = false;
  };

  // Two labels for one arc.
  struct Contest {
    uint32_t winner, loser;
    double margin;
  };

  void go_on_or_turn_round(const Hypothesis& from, double cost);
  void explore(const Label& first, const Belief& belief, uint32_t trace);
  bool admit(const Label& arrival);
  void offer_candidate(uint32_t label, const Forecast& forecast, uint32_t trace);
  void queue_next_arcs(uint32_t label, const Forecast& forecast);
  uint32_t link_of(uint32_t label);
  void spend(size_t work);

  const Graph& graph_;
  RouteTree& routes_;
  Layer& layer_;
  const Anchor* anchor_ = nullptr;
  Step step_{};
  std::vector<Label> labels_;
  std::vector<std::pair<double, uint32_t>> queue_;
  std::vector<Contest> contests_;
  std::vector<uint32_t> unlinked_;
  ArcMap best_labels_;
  // Of the hypothesis in hand: its first label, and how far back along its arc it may go.
  uint32_t first_label_ = 0;
  double slack_m_ = 0;
  size_t work_ = 0;  // arcs looked at so far
};

}  // namespace trodden::matching
