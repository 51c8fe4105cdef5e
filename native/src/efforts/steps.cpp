#include "steps.hpp"

#include <algorithm>
#include <stdexcept>

namespace trodden::efforts {
namespace {

// Up to here, distances on a plane are true enough to skip fixes by.
constexpr double kMaxSkipM = 100'000;

}  // namespace

Pairing::Pairing(const Corridor& corridor, const PreparedTrack& track)
    : corridor(corridor), track(track) {
  if (corridor.plane.has_value() == track.on_plane()) {
    throw std::invalid_argument("the line and the track must both be on the earth or on a plane");
  }
}

Stepper::Stepper(const Pairing& pairing, int first, int last)
    : pairing_(pairing),
      least_m_(pairing.corridor.parameters.step_stations * pairing.corridor.spacing_m),
      sparse_m_(2 * pairing.corridor.spacing_m),
      last_(last),
      at_(first),
      from_(done() ? Point{} : pairing.point(first)) {}

Step Stepper::next() {
  const int end = end_of_step();
  const PreparedTrack::Fix& fix = pairing_.track.fixes()[end];
  const Point to = pairing_.point(end);
  const double chord_m = norm(to - from_);
  const bool sparse = fix.sparse && fix.reach_m >= sparse_m_;
  const Step step{.first = at_,
                  .last = end,
                  .from = from_,
                  .to = to,
                  .heading = chord_m > 0 ? (to - from_) * (1 / chord_m) : Point{},
                  .chord_m = chord_m,
                  .reach_m = sparse ? fix.reach_m : chord_m,
                  .sparse = sparse,
                  .gap = sparse && fix.gap};
  at_ = end;
  from_ = to;
  return step;
}

int Stepper::end_of_step() const {
  const auto& fixes = pairing_.track.fixes();
  const auto stands_alone = [&](int to) {
    return fixes[to].reach_m >= (fixes[to].sparse ? sparse_m_ : least_m_);
  };
  int end = at_ + 1, furthest = end;
  double furthest_m = 0;
  for (; end < last_ && !stands_alone(end) && !stands_alone(end + 1); ++end) {
    const double away_m = norm(pairing_.point(end) - from_);
    if (away_m >= least_m_) break;
    if (away_m < furthest_m - pairing_.corridor.spacing_m) return furthest;
    if (away_m > furthest_m) {
      furthest_m = away_m;
      furthest = end;
    }
  }
  return end;
}

void Stepper::skip_towards(Point place, double radius_m) {
  const auto& fixes = pairing_.track.fixes();
  while (!done()) {
    const double away_m = std::min(norm(place - from_), kMaxSkipM) - radius_m;
    const double needed_m = away_m / pairing_.corridor.parameters.gate_reach_slack;
    if (needed_m <= fixes[at_ + 1].reach_m) return;
    const auto reaching = std::ranges::lower_bound(
        fixes.begin() + at_ + 2, fixes.begin() + last_ + 1, fixes[at_].total_reach_m + needed_m, {},
        &PreparedTrack::Fix::total_reach_m);
    at_ = static_cast<int>(reaching - fixes.begin()) - 1;
    from_ = pairing_.point(at_);
  }
}

void find_covered(const Corridor& corridor, const Step& step, int first, int last,
                  std::vector<Covered>& covered) {
  const EffortParameters& given = corridor.parameters;
  // The places that a sparse step may have gone by lie in an ellipse, with its fixes as the foci.
  const double semi_axis_m = given.reach_slack * step.reach_m / 2 + corridor.width_m;
  const double width_m = corridor.width_m, per_m = 1 / corridor.spacing_m;
  for (int k = first; k <= last; ++k) {
    const Point away = corridor.stations[k] - step.from;
    const Point off = away - step.heading * std::clamp(dot(away, step.heading), 0.0, step.chord_m);
    if (dot(off, off) <= width_m * width_m &&
        dot(step.heading, corridor.course[k]) >= -given.max_opposition) {
      covered.push_back({k, true});
      continue;
    }
    const double beyond_m =
        step.sparse ? (norm(away) + norm(corridor.stations[k] - step.to)) / 2 - semi_axis_m
                    : norm(off) - width_m;
    if (step.sparse && beyond_m <= 0) covered.push_back({k, false});
    // The line cannot come nearer faster than it runs, which does the work of a spatial index.
    if (beyond_m > corridor.spacing_m)
      k += static_cast<int>(std::min<double>(beyond_m * per_m, last));
  }
}

}  // namespace trodden::efforts
