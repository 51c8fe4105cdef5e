// Finds an anchor's candidates, and the routes to them, by one bounded A* search from all the
// hypotheses.
#pragma once

#include <stdexcept>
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
  // A hypothesis, going on or turned round, from which routes start.
  struct Source {
    Forecast forecast;
    uint32_t trace;
    double slack_m;  // how far back along its arc it may be corrected
  };

  // An arc that the search has reached. The cost and the distances are those at its start.
  struct Label {
    double cost, travelled_m, felt_m;
    Arc arc;
    uint32_t source;
    uint32_t parent;        // a label; for a source's first, the link before its own
    uint32_t link = kNone;  // made only once a candidate needs it
    Entry entry = Entry::kJunction;
    bool is_first = false, is_beaten = false;
    uint32_t earlier = kNone;  // the label that reached this arc before
    // Of the arc, once the label is followed. Its end is end_m from the anchor.
    float length_m = 0, weight = 0, end_m = 0;
  };

  // A label whose next arcs are yet to be entered.
  struct Waiting {
    double expected_cost;  // of a candidate beyond it
    uint32_t label;
    float to_pay;  // the part of that which lies beyond the arc

    bool operator<(const Waiting& other) const { return expected_cost > other.expected_cost; }
  };

  // Two labels for one arc.
  struct Contest {
    uint32_t winner, loser;
    double margin;
  };

  void go_on_or_turn_round(const Hypothesis& from, double cost);
  void follow_latest(double start_m);
  void enter_next_arcs(uint32_t label, double to_pay);
  bool admit(uint32_t label);
  void offer_candidate(uint32_t label, const Shape& shape);
  uint32_t link_of(uint32_t label);
  void spend(size_t work);

  const Graph& graph_;
  RouteTree& routes_;
  Layer& layer_;
  const Anchor* anchor_ = nullptr;
  Step step_{};
  double hopeless_margin_ = 0;
  std::vector<Source> sources_;
  std::vector<Label> labels_;
  ArcMap latest_labels_;
  std::vector<Waiting> queue_;
  std::vector<Contest> contests_;
  std::vector<uint32_t> unlinked_;
  size_t work_ = 0;  // arcs looked at so far
};

}  // namespace trodden::matching
