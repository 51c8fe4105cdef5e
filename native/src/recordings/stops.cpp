#include "samples.hpp"

namespace trodden::recordings {
namespace {

// The weighted mean of some places, and their spread about it.
class Cluster {
 public:
  explicit Cluster(Vector origin) : origin_(origin) {}

  void add(Vector place, double radius_m) {
    const Vector offset = place - origin_;
    const double weight = 1 / (radius_m * radius_m);
    weight_ += weight;
    sum_ = sum_ + offset * weight;
    squares_ += dot(offset, offset) * weight;
  }

  Vector centre() const { return origin_ + sum_ * (1 / weight_); }

  // The length of the straight walk whose fixes would spread as much.
  double extent_m() const {
    return std::sqrt(12 * std::max(0.0, squares_ - dot(sum_, sum_) / weight_) / weight_);
  }

 private:
  Vector origin_, sum_{};
  double weight_ = 0, squares_ = 0;
};

}  // namespace

void settle(std::span<Sample> samples, std::span<const double> error_m, std::span<uint8_t> steps,
            const Parameters& p) {
  const auto radius_m = [&](size_t i) { return p.stop_m + 3 * error_m[i]; };
  const auto elapsed_s = [&](size_t a, size_t b) { return samples[b].time_s - samples[a].time_s; };
  for (size_t begin = 0; begin + 1 < samples.size();) {
    Cluster near(samples[begin].place);
    size_t end = begin;
    const auto holds = [&](size_t i) {
      const double drift_m = std::min(p.drift_mps * elapsed_s(begin, i), p.max_drift_m);
      const double reach_m = std::max(radius_m(begin), radius_m(i)) + drift_m;
      return norm(samples[i].place - near.centre()) <= reach_m;
    };
    do near.add(samples[end].place, radius_m(end));
    while (++end < samples.size() && holds(end));

    // The way in and the way out are travel.
    const auto approaches = [&](size_t outer, size_t inner) {
      const double gained_m =
          norm(samples[outer].place - near.centre()) - norm(samples[inner].place - near.centre());
      const double took_s = std::abs(elapsed_s(outer, inner));
      return gained_m > p.slowest_mps * took_s;
    };
    size_t first = begin, last = end - 1;
    while (first < last && first > 0 && approaches(first, first + 1)) ++first;
    while (first < last && last + 1 < samples.size() && approaches(last, last - 1)) --last;

    Cluster stop(samples[first].place);
    for (size_t i = first; i <= last; ++i) stop.add(samples[i].place, radius_m(i));
    if (stop.extent_m() >= p.slowest_mps * elapsed_s(first, last)) {
      // A stop that begins in the first half of these samples is still found from their middle.
      begin += (end - begin + 1) / 2;
      continue;
    }
    for (size_t i = first; i <= last; ++i) samples[i].place = stop.centre();
    std::fill(steps.begin() + first, steps.begin() + last, still);
    begin = end;
  }
}

}  // namespace trodden::recordings
