#include "trodden/matching/routes.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// A long spell off the road passes any number of roads, of which only the latest can come up again.
constexpr int kRecentChildren = 256;

}  // namespace

uint32_t RouteTree::extend(uint32_t parent, Arc arc, Entry entry) {
  const uint32_t youngest = links_[parent].first_child;
  uint32_t child = youngest;
  for (int i = 0; i < kRecentChildren && child != kNone; ++i, child = links_[child].next_sibling) {
    if (links_[child].arc == arc && links_[child].entry == entry) return child;
  }
  links_.push_back({arc, entry, parent, kNone, youngest});
  return links_[parent].first_child = links_.size() - 1;
}

void RouteTree::note_rival(uint32_t winner, uint32_t loser, double margin) {
  if (winner != loser && margin < kNotableMargin)
    rivals_.push_back({winner, loser, static_cast<float>(margin)});
}

std::vector<uint32_t> RouteTree::route_to(uint32_t link) const {
  std::vector<uint32_t> route;
  for (; link != kRoot; link = links_[link].parent) route.push_back(link);
  std::ranges::reverse(route);
  return route;
}

std::vector<double> RouteTree::probabilities(std::span<const uint32_t> route,
                                             double overconfidence) const {
  // How many of the route's links each link's own route begins with. Parents come before children.
  std::vector<uint32_t> shared(links_.size());
  for (uint32_t i = 0; i < route.size(); ++i) shared[route[i]] = i + 1;
  for (uint32_t link = 1; link < links_.size(); ++link) {
    if (shared[link] == 0) shared[link] = shared[links_[link].parent];
  }
  std::vector<double> margins(route.size(), INFINITY);
  for (const auto& [winner, loser, margin] : rivals_) {
    if (shared[winner] == 0 || route[shared[winner] - 1] != winner) continue;
    const bool same_arc = links_[winner].arc == links_[loser].arc;
    for (uint32_t i = shared[loser]; i + same_arc < shared[winner]; ++i) {
      margins[i] = std::min<double>(margins[i], margin);
    }
  }
  for (double& margin : margins) margin = 1 / (1 + std::exp(-margin / overconfidence));
  return margins;
}

}  // namespace trodden::matching
