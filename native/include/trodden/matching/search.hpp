// Finds an anchor's candidates, and the routes to them, by one bounded A* search from all the
// hypotheses.
#pragma once

#include <stdexcept>
#include <vector>

#include "trodden/matching/layer.hpp"
#include "trodden/matching/queue.hpp"

namespace trodden::matching {

// A track that would take far longer than any real one.
struct TooMuchWork : std::runtime_error {
  TooMuchWork() : std::runtime_error("the search for routes was given up") {}
};

class Search {
 public:
  Search(const Model& model, RouteTree& routes, Layer& layer);

  // Offers the layer all that some hypotheses, best first, can become at an added cost. Routes that
  // promise to cost more than the best by detour_beam are not followed. `patience` multiplies the
  // work that is spent on runners-up.
  void advance(std::span<const Hypothesis> hypotheses, double cost, const Transition& step,
               const Anchor& anchor, double detour_beam, double patience);
  // Offers the layer every arc near the anchor, to a hypothesis that is off the road.
  void join(const Hypothesis& from, const Anchor& anchor);
  // Gives up at once if the work on this share of the track shows that the whole is far too much.
  void check_progress(double share) const;

 private:
  // A hypothesis, going on or turned round, from which routes start.
  struct Source {
    Prediction prediction;
    uint32_t trace;
    double leeway;  // how much more than the best its routes may promise to cost
  };

  // An arc that the search has reached. The cost and the distances are those at its start, even if
  // the route enters it further on.
  struct Label {
    double cost, weighted_m;
    float travelled_m;
    Arc arc;
    uint32_t source;
    uint32_t parent;        // a label; for a source's first, the link before its own
    uint32_t link = kNone;  // made only once a candidate needs it
    Entry entry = Entry::kJunction;
    bool is_first = false, is_beaten = false;
    uint32_t earlier = kNone;  // the label that reached this arc before
    float least_m = 0;         // along the arc, before which the route cannot be
    float weight = 0;
    float end_x = 0, end_y = 0;  // from the anchor, with the source's drift added
    float emission = 0;          // the part of the next that is not the route's
    double expected_cost = 0;    // of a candidate beyond the arc
  };

  // Two labels for one arc.
  struct Meeting {
    uint32_t winner, loser;
    double margin;
  };

  void go_on_or_turn_round(const Hypothesis& from, double cost, double leeway);
  [[gnu::always_inline]] inline void reach(const Label& label, Point start);
  void enter_next_arcs(uint32_t label, double budget);
  void cross_breaks(uint32_t label);
  bool admit(uint32_t label);
  void offer_candidate(uint32_t label);
  double fix_cost(Arc arc, const Candidate& place) const;
  Point start_of(Arc arc, uint32_t source) const;
  uint32_t link_of(uint32_t label);
  void spend(size_t work);

  const Model& model_;
  const Graph& graph_;
  const Parameters& parameters_;
  RouteTree& routes_;
  Layer& layer_;
  const Anchor* anchor_ = nullptr;
  Transition step_{};
  double merge_margin_ = 0;
  std::vector<Source> sources_;
  std::vector<Label> labels_;
  ArcMap latest_labels_;
  Queue queue_;  // of the labels whose next arcs are yet to be entered
  std::vector<Meeting> meetings_;
  std::vector<uint32_t> unlinked_;
  size_t work_ = 0;  // arcs looked at so far
};

}  // namespace trodden::matching
