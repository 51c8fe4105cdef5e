// The routes of all hypotheses, as one tree in which equal routes are the same link.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/matching/graph.hpp"

namespace trodden::matching {

// How a route came to be on an arc. Off the road there is no arc.
enum class Entry : uint8_t { kJunction, kUTurn, kMapBreak, kJoin, kOffRoad };

struct Link {
  Arc arc;
  Entry entry;
  uint32_t parent, first_child = kNone, next_sibling = kNone;
};

// A rival that lost by more than this changes no probability by much more than 1%.
inline constexpr double kNotableMargin = 5.5;

class RouteTree {
 public:
  static constexpr uint32_t kRoot = 0;

  explicit RouteTree(size_t expected_links) {
    links_.reserve(expected_links);
    rivals_.reserve(expected_links / 2);
  }

  const Link& operator[](uint32_t link) const { return links_[link]; }
  // The arc of the nth link before this one, or kNone.
  Arc arc_before(uint32_t link, size_t n) const {
    for (; n > 0 && link != kRoot; --n) link = links_[link].parent;
    return links_[link].arc;
  }
  uint32_t extend(uint32_t parent, Arc arc, Entry entry);
  // Notes that the loser's route reached the winner's arc, and was dropped for costing more.
  void note_rival(uint32_t winner, uint32_t loser, double margin);

  // The links from the root, which is left out, to this one.
  std::vector<uint32_t> route_to(uint32_t link) const;
  // The probability of each link of a route, given the rivals that avoid it: soft-output Viterbi.
  std::vector<double> probabilities(std::span<const uint32_t> route, double overconfidence) const;

 private:
  struct Rival {
    uint32_t winner, loser;
    float margin;
  };

  std::vector<Link> links_{{kNone, Entry::kOffRoad, kNone}};
  std::vector<Rival> rivals_;
};

}  // namespace trodden::matching
