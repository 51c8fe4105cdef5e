#include <cmath>
#include <queue>

#include "../dtw/align.hpp"
#include "../dtw/parallel.hpp"
#include "envelope.hpp"
#include "trodden/shapes.hpp"

namespace trodden::shapes {
namespace {

using dtw::Bounds;
using dtw::kInfinity;

// Bounds are summed in another order than alignments. This is more than their rounding can differ.
constexpr double kSlack = 1 + 1e-9;

struct Candidate {
  Bounds bounds;
  size_t index;
};

std::vector<Candidate> candidates_for(Series query, SeriesList series, size_t window) {
  const auto [low, high] = Envelope(query, window);
  const auto bounds_of = dtw::kernels().bounds;
  std::vector<Candidate> candidates;
  candidates.reserve(series.size());
  for (const Series& one : series) {
    const Bounds bounds =
        one.size == query.size
            ? bounds_of(one, query.values, low.data(), high.data())
            : Bounds{dtw::squared_distance(query[0], one[0], one.dims), kInfinity};
    candidates.push_back({{bounds.lower * (1 / kSlack), bounds.upper * kSlack}, candidates.size()});
  }
  return candidates;
}

// The k least costs so far, and the limit that another must meet.
class Best {
 public:
  Best(size_t k, double limit) : k_(k), limit_(limit) {}

  double limit() const { return limit_; }

  void offer(double cost, size_t index) {
    if (cost > limit_) return;
    found_.emplace(cost, index);
    if (found_.size() > k_) found_.pop();
    if (found_.size() == k_) limit_ = found_.top().first;
  }

  void move_to(int64_t* indices, double* distances) {
    for (; !found_.empty(); found_.pop()) {
      distances[found_.size() - 1] = std::sqrt(found_.top().first);
      indices[found_.size() - 1] = found_.top().second;
    }
  }

 private:
  size_t k_;
  double limit_;
  std::priority_queue<std::pair<double, size_t>> found_;
};

Best search(Series query, SeriesList series, size_t k, double limit, Reach reach) {
  auto candidates = candidates_for(query, series, reach.window);
  Best surely(k, limit);
  for (const Candidate& each : candidates) surely.offer(each.bounds.upper, each.index);
  Best best(k, surely.limit());

  const auto hopeless = [&](const Candidate& each) { return each.bounds.lower > best.limit(); };
  std::erase_if(candidates, hopeless);
  // The likeliest go first, to bring the limit down soon. Sorting the rest would not pay.
  const size_t width = dtw::kernels().width(dtw::Goal::kSum);
  std::ranges::nth_element(candidates,
                           candidates.begin() + std::min(candidates.size(), std::max(width, 4 * k)),
                           {}, [](const Candidate& each) { return each.bounds.upper; });

  std::vector<dtw::Comparison> comparisons;
  std::vector<size_t> indices;
  comparisons.reserve(width), indices.reserve(width);
  for (auto next = candidates.begin(); next != candidates.end();
       comparisons.clear(), indices.clear()) {
    for (; next != candidates.end() && comparisons.size() < width; ++next) {
      if (hopeless(*next)) continue;
      comparisons.push_back({series[next->index], best.limit()});
      indices.push_back(next->index);
    }
    dtw::align(query, comparisons, reach, dtw::Goal::kSum);
    for (size_t m = 0; m < comparisons.size(); ++m)
      best.offer(comparisons[m].best.cost, indices[m]);
  }
  return best;
}

}  // namespace

Neighbours nearest(SeriesList queries, SeriesList series, size_t k, double max_distance,
                   Reach reach, size_t threads) {
  Neighbours found{std::vector<int64_t>(queries.size() * k, -1),
                   std::vector<double>(queries.size() * k, kInfinity)};
  if (k == 0) return found;
  dtw::in_parallel(queries.size(), threads, [&](size_t q) {
    search(queries[q], series, k, max_distance * max_distance * kSlack, reach)
        .move_to(&found.indices[q * k], &found.distances[q * k]);
  });
  return found;
}

}  // namespace trodden::shapes
