#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace trodden::dtw {

// Calls work(task) for each task below `tasks`, on up to `threads` threads, this one among them.
template <class Work>
void in_parallel(size_t tasks, size_t threads, Work work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t task; (task = next++) < tasks;) work(task);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(tasks, threads)) {
    others.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (auto& other : others) other.get();
}

}  // namespace trodden::dtw
