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

  double centre_error_m() const { return std::sqrt(1 / weight_); }

  // The length of the straight walk whose fixes would spread as much.
  double extent_m() const {
    return std::sqrt(12 * std::max(0.0, squares_ - dot(sum_, sum_) / weight_) / weight_);
  }

 private:
  Vector origin_, sum_{};
  double weight_ = 0, squares_ = 0;
};

// The sample, on the way from `outer` to `inner` in either order of time, at which the track has
// gained the most on the centre beyond what the slowest traveller would.
size_t arrival(std::span<const Sample> samples, Vector centre, size_t outer, size_t inner,
               const Parameters& p) {
  size_t best = outer;
  double least_m = norm(samples[outer].place - centre);
  for (size_t i = outer; i != inner;) {
    i += outer < inner ? 1 : -1;
    const double slow_m = p.slowest_mps * std::abs(samples[i].time_s - samples[outer].time_s);
    if (slow_m >= least_m) break;
    const double lag_m = slow_m + norm(samples[i].place - centre);
    if (lag_m < least_m) least_m = lag_m, best = i;
  }
  return best;
}

}  // namespace

void settle(std::span<Sample> samples, std::span<const double> error_m, std::span<uint8_t> steps,
            const Parameters& p) {
  const auto radius_m = [&](size_t i) {
    return p.stop_m + std::max(3 * error_m[i], 2 * samples[i].accuracy_m);
  };
  const auto elapsed_s = [&](size_t a, size_t b) { return samples[b].time_s - samples[a].time_s; };
  for (size_t begin = 0, after_stay = 0; begin + 1 < samples.size();) {
    Cluster near(samples[begin].place);
    size_t end = begin;
    const auto holds = [&](size_t i) {
      const double drift_m = std::min(p.drift_mps * elapsed_s(begin, i), p.max_drift_m);
      const double reach_m = norm(Point{near.centre_error_m(), radius_m(i)}) + drift_m;
      const auto off_m = [&](size_t k) { return norm(samples[k].place - near.centre()); };
      // One fix may stray further.
      return off_m(i) <= reach_m ||
             (off_m(i) <= 2 * reach_m && i + 1 < samples.size() && off_m(i + 1) <= reach_m);
    };
    do near.add(samples[end].place, radius_m(end));
    while (++end < samples.size() && holds(end));

    // A stay's fixes drift as far at its start as later, when that is first allowed for.
    const Vector centre = near.centre();
    const bool is_stay = elapsed_s(begin, end - 1) >= p.stay_s;
    size_t start = begin;
    while (is_stay && start > after_stay &&
           norm(samples[start - 1].place - centre) <= radius_m(start - 1) + p.max_drift_m) {
      --start;
    }

    // The way in and the way out are travel.
    const size_t first = begin == 0 ? 0 : arrival(samples, centre, start, end - 1, p);
    const size_t last =
        end == samples.size() ? end - 1 : arrival(samples, centre, end - 1, first, p);

    Cluster stop(samples[first].place);
    for (size_t i = first; i <= last; ++i) stop.add(samples[i].place, radius_m(i));
    if (stop.extent_m() >= p.slowest_mps * elapsed_s(first, last)) {
      // A stop that begins in the first half of these samples is still found from their middle.
      begin += (end - begin + 1) / 2;
      continue;
    }
    for (size_t i = first; i <= last; ++i) samples[i].place = stop.centre();
    std::fill(steps.begin() + first, steps.begin() + last, still);
    if (is_stay) after_stay = last;
    begin = end;
  }
}

}  // namespace trodden::recordings
