// The clock runs from passage to passage, unless the athlete stops at a gate. The start mirrors the
// finish in time, so these comments speak of the finish alone.
//
// Someone who stops within a receiver's drift of the finish may or may not be seen to cross it, and
// when they are says little. So they are timed on coming up to the stop, plus the metres that then
// remain at the pace of their approach.
#include "timing.hpp"

#include <algorithm>

namespace trodden::efforts {
namespace {

// The fixes from a passage into the segment: the approach to the finish, backwards in time. They
// count from 0, which is the one at the passage or just outside it.
class Approach {
 public:
  Approach(const Pairing& pairing, const Corridor::Gate& gate, const Passage& passage,
           double far_end)
      : pairing_(pairing),
        gate_(gate),
        given_(pairing.corridor.parameters),
        first_(static_cast<int>(gate.inwards > 0 ? std::floor(passage.position)
                                                 : std::ceil(passage.position))),
        count_(static_cast<int>(std::abs(far_end - first_)) + 1),
        passed_at_(gate.centre + passage.offset),
        // Someone who gets no nearer to the gate than their stop is at the gate too.
        zone_m_(std::max(gate.inwards > 0 ? given_.start_zone_m : given_.finish_zone_m,
                         inside_m(passed_at_) + given_.noise_m)),
        away_(std::min(1, count_ - 1)) {
    while (away_ + 1 < count_ && norm(point(away_) - passed_at_) <= zone_m_ + given_.drift_m)
      ++away_;
  }

  // Where the athlete stood, if they stopped at the gate. A recording that ends short of the gate
  // ends in a stop.
  std::optional<Point> stop() const {
    std::optional<Point> found;
    const bool ends_here = first_ == 0 || first_ == pairing_.size() - 1;
    if (ends_here && inside_m(point(0)) > 0) found = point(0);
    for (int n = 0; n < away_; ++n) {
      if (step(n).still_s == 0) continue;
      const Point place = pairing_.point(std::min(fix(n), fix(n + 1)) + step(n).stood_last);
      if (inside_m(place) > -given_.drift_m && inside_m(place) <= zone_m_) found = place;
    }
    return found;
  }

  // The fix at which the athlete first came within drift of a place, or else 0. Drift blurs when
  // a stop began, but not that.
  int arrival(Point place) const {
    int n = away_;
    while (n > 0 && norm(point(n) - place) > given_.drift_m) --n;
    return n;
  }

  // When the athlete would have been at the gate, had they gone on from fix n at their pace.
  Instant projected(int n) const {
    const double remaining_s = std::max(0.0, inside_m(point(n))) * seconds_per_m(n);
    // After a sparse step, they may have been standing there for a while.
    const bool stood =
        n + 1 < count_ && step(n).sparse && step(n).stood_last == (gate_.inwards < 0);
    const double early_s = stood ? step(n).still_s : 0;
    return {static_cast<double>(fix(n)),
            pairing_.time_s(fix(n)) + gate_.inwards * (early_s - remaining_s)};
  }

  // A delay at the gate that is longer than this is a stop, though too brief to show as one.
  double least_delay_s() const { return given_.min_stop_s + given_.drift_m * seconds_per_m(away_); }

  Point passed_at() const { return passed_at_; }

 private:
  int fix(int n) const { return first_ + gate_.inwards * n; }
  Point point(int n) const { return pairing_.point(fix(n)); }
  double inside_m(Point p) const { return gate_.inwards * gate_.past_m(p); }
  // What is known of the step between fixes n and n + 1.
  const PreparedTrack::Fix& step(int n) const {
    return pairing_.track.fixes()[std::max(fix(n), fix(n + 1))];
  }

  // On the way up to fix n.
  double seconds_per_m(int n) const {
    double way_m = 0, moving_s = 0;
    for (; n + 1 < count_ && way_m < given_.pace_m; ++n) {
      way_m += norm(point(n + 1) - point(n));
      moving_s += std::abs(pairing_.time_s(fix(n + 1)) - pairing_.time_s(fix(n))) - step(n).still_s;
    }
    return way_m > 0 ? moving_s / way_m : 0;
  }

  const Pairing& pairing_;
  const Corridor::Gate& gate_;
  const EffortParameters& given_;
  int first_, count_;
  Point passed_at_;
  double zone_m_;  // A stop up to this far inside the segment is at the gate.
  int away_;       // The first fix that is too far away to belong to such a stop.
};

}  // namespace

Instant instant_of(const Pairing& pairing, const Corridor::Gate& gate, const Passage& passage,
                   double far_end) {
  const Approach approach(pairing, gate, passage, far_end);
  const Instant passed{passage.position, pairing.track.time_at(passage.position)};
  const std::optional<Point> stop = approach.stop();
  const Instant arrived = approach.projected(approach.arrival(stop.value_or(approach.passed_at())));
  const double delay_s = (arrived.time_s - passed.time_s) * gate.inwards;
  if (stop) return delay_s > 0 || !passage.crossed ? arrived : passed;
  return delay_s > approach.least_delay_s() ? arrived : passed;
}

}  // namespace trodden::efforts
