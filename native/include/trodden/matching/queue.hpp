// The search's priority queue: a binary heap of single words, which it compares without branching.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace trodden::matching {

class Queue {
 public:
  Queue() { keys_.reserve(128); }

  // Costs are told apart to a float's precision of their excess over this, the least there can be.
  void clear(double least_cost) {
    keys_.clear();
    least_cost_ = least_cost;
  }
  bool empty() const { return keys_.empty(); }

  void push(double cost, uint32_t item) {
    // Floats that are not negative are in the order of their bits.
    const float excess = std::abs(cost - least_cost_);
    keys_.push_back(0);
    raise(keys_.size() - 1, uint64_t{std::bit_cast<uint32_t>(excess)} << 32 | item);
  }

  // The cheapest item.
  uint32_t pop() {
    const uint64_t first = keys_[0], last = keys_.back();
    const size_t size = keys_.size() - 1;
    size_t hole = 0;
    for (size_t child = 1; child < size; child = 2 * hole + 1) {
      child += keys_[child + 1] < keys_[child];
      keys_[hole] = keys_[child];
      hole = child;
    }
    raise(hole, last);
    keys_.pop_back();
    return static_cast<uint32_t>(first);
  }

 private:
  void raise(size_t hole, uint64_t key) {
    for (; hole > 0 && key < keys_[(hole - 1) / 2]; hole = (hole - 1) / 2) {
      keys_[hole] = keys_[(hole - 1) / 2];
    }
    keys_[hole] = key;
  }

  std::vector<uint64_t> keys_;
  double least_cost_ = 0;
};

}  // namespace trodden::matching
