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

  // The mean square of the distances from the centre.
  double spread_m2() const { return std::max(0.0, squares_ - dot(sum_, sum_) / weight_) / weight_; }

  // The length of the straight walk whose fixes would spread as much.
  double extent_m() const { return std::sqrt(12 * spread_m2()); }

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

// Fewer samples than this do not show whether they keep a heading.
constexpr size_t kFewestAimless = 24;

double square_m2(const Sample& a, const Sample& b) {
  return dot(b.place - a.place, b.place - a.place);
}

// Whether the samples spread by steps in any direction. In twice the time, the square of the way
// made good doubles at most for those, and grows fourfold for a traveller who keeps a heading.
bool is_aimless(std::span<const Sample> samples, double spread_m2, const Parameters& p) {
  const size_t count = samples.size();
  for (size_t lag = 1; lag <= count / 6; lag *= 2) {
    double halves_m2 = 0, whole_m2 = 0;
    for (size_t i = lag; i + lag < count; ++i) {
      halves_m2 +=
          square_m2(samples[i - lag], samples[i]) + square_m2(samples[i], samples[i + lag]);
      whole_m2 += square_m2(samples[i - lag], samples[i + lag]);
    }
    if (whole_m2 > (1 + p.aimless_correlation) * halves_m2) return false;
  }
  // A few long steps from one place to another have no heading either, so the usual step must be
  // long enough to wander that far.
  size_t long_steps = 0;
  for (size_t i = 1; i < count; ++i) {
    long_steps += square_m2(samples[i - 1], samples[i]) * count > 2 * spread_m2;
  }
  return 2 * long_steps > count;
}

}  // namespace

std::vector<double> wanders_m(std::span<const Sample> samples, const Parameters& p) {
  std::vector<double> found(samples.size());
  for (size_t begin = 0, end = 0; end < samples.size(); begin += (end - begin) / 4) {
    const double until_s = samples[begin].time_s + p.wander_s;
    end = std::min(begin + kFewestAimless, samples.size());
    while (end < samples.size() && samples[end - 1].time_s < until_s) ++end;
    // The last window reaches back for as long as the others last.
    while (begin > 0 && samples[end - 1].time_s - samples[begin].time_s < p.wander_s) --begin;
    const auto window = samples.subspan(begin, end - begin);
    if (window.size() < kFewestAimless || duration_s(window.front(), window.back()) < p.wander_s ||
        norm(window.back().place - window.front().place) > 6 * p.max_wander_m) {
      continue;
    }
    Cluster all(window.front().place);
    for (const Sample& sample : window) all.add(sample.place, 1);
    const double wander_m = std::sqrt(all.spread_m2() / 2);
    // Less than the drift that any stop may have needs no allowance.
    if (3 * wander_m < p.max_drift_m || wander_m > p.max_wander_m) continue;
    if (!is_aimless(window, all.spread_m2(), p)) continue;
    // The stay may reach almost to the ends of the windows before and after.
    const size_t beyond = window.size() / 4, last = std::min(end + beyond, samples.size());
    for (size_t i = begin - std::min(begin, beyond); i < last; ++i) {
      found[i] = std::max(found[i], wander_m);
    }
  }
  return found;
}

void settle(std::span<Sample> samples, std::span<const double> error_m,
            std::span<const double> wander_m, std::span<uint8_t> steps, const Parameters& p) {
  const auto radius_m = [&](size_t i) {
    return p.stop_m + std::max({3 * error_m[i], 2 * samples[i].accuracy_m, 4 * wander_m[i]});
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
