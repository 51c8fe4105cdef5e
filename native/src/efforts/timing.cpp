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

// The fixes around a passage. Fix 0 is at the passage or just outside it, and they count up into
// the segment: the approach to the finish, backwards in time. Step n joins fixes n and n + 1.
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
        zone_m_(std::max(given_.gate_zone_m, inside_m(passed_at_) + given_.noise_m)),
        inner_(std::min(1, count_ - 1)) {
    const auto is_near = [&](int n) {
      return norm(point(n) - passed_at_) <= zone_m_ + given_.drift_m;
    };
    while (inner_ + 1 < count_ && is_near(inner_)) ++inner_;
    while (exists(outer_ - 1) && is_near(outer_ - 1)) --outer_;
  }

  // How far inside the segment the athlete stood, if they stood near the gate. Drift can split a
  // rest into several stops, so this is the mean over their time.
  std::optional<double> rest_m() const {
    double still_s = 0, weighted = 0;
    for (int n = outer_; n < inner_; ++n) {
      const double stood_m = inside_m(stood_at(n));
      if (stood_m <= -given_.drift_m) continue;
      still_s += step(n).still_s;
      weighted += step(n).still_s * stood_m;
    }
    return still_s > 0 ? std::optional(weighted / still_s) : std::nullopt;
  }

  bool is_at_gate(double inside_m) const { return inside_m <= zone_m_; }

  // Whether the recording ends short of the gate.
  bool ends_short() const { return !exists(-1) && inside_m(point(0)) > 0; }

  // The fix at which the athlete first came within drift of a rest, along the segment. Drift blurs
  // when a stop began, but not that.
  int arrival(double rest_m) const {
    const double within_m = std::max(0.0, rest_m) + given_.drift_m;
    int n = inner_;
    while (n > 0 && !(inside_m(point(n)) <= within_m && on_last_leg(n, within_m))) --n;
    return n;
  }

  // With no rest at the gate: the fix at which they entered its zone, after any stop on the way.
  int arrival() const {
    int n = 0;
    while (n < inner_ && step(n).still_s == 0) ++n;
    // The end of such a stop may drift into the zone without showing as still.
    const double within_m = n < inner_ ? given_.drift_m : given_.gate_zone_m;
    while (n > 0 && !(norm(point(n) - passed_at_) <= within_m && on_last_leg(n, within_m))) --n;
    return n;
  }

  // When the athlete would have been at the gate, had they gone on from fix n at their pace.
  Instant projected(int n) const {
    const double remaining_s = inside_m(point(n)) * seconds_per_m(n);
    // After a sparse step, they may have been standing there for a while.
    const bool stood =
        n + 1 < count_ && step(n).sparse && step(n).stood_last == (gate_.inwards < 0);
    const double early_s = stood ? step(n).still_s : 0;
    return {static_cast<double>(fix(n)),
            pairing_.time_s(fix(n)) + gate_.inwards * (early_s - std::max(0.0, remaining_s))};
  }

  // A delay at the gate that is longer than this is a stop, though too brief to show as one.
  double least_delay_s() const {
    return given_.min_stop_s + given_.drift_m * seconds_per_m(inner_);
  }

 private:
  int fix(int n) const { return first_ + gate_.inwards * n; }
  bool exists(int n) const { return 0 <= fix(n) && fix(n) < pairing_.size(); }
  Point point(int n) const { return pairing_.point(fix(n)); }
  double inside_m(Point p) const { return gate_.inwards * gate_.past_m(p); }
  const PreparedTrack::Fix& step(int n) const {
    return pairing_.track.fixes()[std::max(fix(n), fix(n + 1))];
  }
  Point stood_at(int n) const {
    return pairing_.point(std::min(fix(n), fix(n + 1)) + step(n).stood_last);
  }

  // Before a hairpin, the line itself may come near the gate.
  bool on_last_leg(int n, double within_m) const {
    const Corridor& line = pairing_.corridor;
    const int far = line.beyond(gate_.station, gate_.inwards * line.detour_m);
    const auto [first, last] = std::minmax(gate_.station, far);
    const int station = line.nearest(point(n), first, last);
    return (std::abs(station - gate_.station) - 1) * line.spacing_m <= within_m;
  }

  // On the way up to fix n. The speed is a mean over metres, to which drift adds few.
  double seconds_per_m(int n) const {
    double way_m = 0, weighted = 0;
    for (; n + 1 < count_ && way_m < given_.pace_m; ++n) {
      const double step_m = norm(point(n + 1) - point(n));
      const double moving_s =
          std::abs(pairing_.time_s(fix(n + 1)) - pairing_.time_s(fix(n))) - step(n).still_s;
      if (moving_s <= 0) continue;
      way_m += step_m;
      weighted += step_m * step_m / moving_s;
    }
    return weighted > 0 ? way_m / weighted : 0;
  }

  const Pairing& pairing_;
  const Corridor::Gate& gate_;
  const EffortParameters& given_;
  int first_, count_;
  Point passed_at_;
  double zone_m_;  // A stop up to this far inside is at the gate.
  // The fixes between these are near enough to belong to such a stop.
  int inner_, outer_ = 0;
};

}  // namespace

Instant instant_of(const Pairing& pairing, const Corridor::Gate& gate, const Passage& passage,
                   double far_end) {
  const Approach approach(pairing, gate, passage, far_end);
  const Instant passed{passage.position, pairing.track.time_at(passage.position)};
  const std::optional<double> rest_m = approach.rest_m();
  const bool rested = rest_m && approach.is_at_gate(*rest_m);
  const Instant arrived =
      approach.projected(rested ? approach.arrival(*rest_m) : approach.arrival());
  const double delay_s = (arrived.time_s - passed.time_s) * gate.inwards;
  return rested || approach.ends_short() || delay_s > approach.least_delay_s() ? arrived : passed;
}

}  // namespace trodden::efforts
