// Finds an anchor's candidates, and the routes to them, by a bounded A* search from each
// hypothesis.
#pragma once

#include <utility>
#include <vector>

#include "trodden/matching/layer.hpp"

namespace trodden::matching {

class Search {
 public:
  Search(const Graph& graph, RouteTree& routes, Layer& layer)
      : graph_(graph), routes_(routes), layer_(layer) {}

  // The searches of one step share what they find, so the best hypothesis should go first.
  void begin(const Anchor& anchor, const Step& step);
  // Offers the layer all that a hypothesis can become, going on or turning round.
  void advance(const Hypothesis& from);
  // Offers the layer every arc near the anchor, to a hypothesis that is off the road.
  void join(const Hypothesis& from, Noise noise);

 private:
  // An arc that the search has reached. The cost and the distance are those at its start.
  struct Label {
    Arc arc;
    Entry entry;
    uint32_t parent;  // a label; for the first of a search, the link before its own
    uint32_t link;    // made only once a candidate needs it
    double cost, travelled_m;
    uint32_t rival = kNone;  // the label from which the next best route came
    double rival_margin = INFINITY;
    bool is_first = false;
  };

  void explore(Label first, const Belief& belief, uint32_t trace);
  bool settle(uint32_t label, uint32_t first);
  void offer_candidate(uint32_t label, const Forecast& forecast, uint32_t trace);
  void queue_next_arcs(uint32_t label, const Forecast& forecast);
  uint32_t link_of(uint32_t label, bool with_rivals);

  const Graph& graph_;
  RouteTree& routes_;
  Layer& layer_;
  const Anchor* anchor_ = nullptr;
  Step step_{};
  std::vector<Label> labels_;
  std::vector<std::pair<double, uint32_t>> queue_;
  std::vector<uint32_t> unlinked_;
  ArcMap settled_;
};

}  // namespace trodden::matching
