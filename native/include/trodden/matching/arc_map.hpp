// A hash table keyed by arc that is emptied in constant time. Its size follows the search and not
// the graph, so a short track costs little on a large network.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "trodden/matching/graph.hpp"

namespace trodden::matching {

class ArcMap {
 public:
  void clear() {
    ++age_;
    count_ = 0;
  }

  // The arc's value, which starts as kNone. The reference lasts until the next call.
  uint32_t& operator[](Arc arc) {
    if (2 * count_ > slots_.size()) grow();
    const size_t mask = slots_.size() - 1;
    size_t i = (arc * 0x9E3779B97F4A7C15ull >> 32) & mask;
    while (slots_[i].age == age_ && slots_[i].arc != arc) i = (i + 1) & mask;
    if (slots_[i].age != age_) {
      slots_[i] = {arc, age_, kNone};
      ++count_;
    }
    return slots_[i].value;
  }

 private:
  struct Slot {
    Arc arc;
    uint32_t age, value;
  };

  void grow() {
    const auto old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
    count_ = 0;
    for (const Slot& slot : old) {
      if (slot.age == age_) (*this)[slot.arc] = slot.value;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  uint32_t age_ = 1;
  size_t count_ = 0;
};

}  // namespace trodden::matching
