#include <algorithm>

#include "trodden/modes.hpp"
#include "trodden/recordings.hpp"

namespace trodden::modes {
namespace {

// People break into a run at about 2 m/s. Over minutes and in a straight line they manage less.
constexpr double kFastestWalkMps = 2.2;
constexpr double kFastestBeelineWalkMps = 1.8;
constexpr double kFastestRunMps = 6;
// No tunnel takes longer. What happened in such a silence is unknown,
constexpr double kLongestGapS = 2 * 3600;
// unless it was crossed faster than trains go from one city to another.
constexpr double kAirborneMps = 70;

// Evidence is counted per second. Getting on or off must be worth this much,
constexpr double kChangeCost = 5;
// so that a vehicle may stand for two minutes, and creep at a walking pace for a dozen seconds.
constexpr double kStandingEvidence = -0.09;
constexpr double kWalkingEvidence = -0.8;
constexpr double kFastEvidence = 1.5;
// Phones take a scooter for walking, so their word counts for less than a clear speed.
constexpr double kPhoneOnFootEvidence = -0.5;
constexpr double kPhoneAboardEvidence = 0.9;

// A vehicle is slower than a walker for up to this long as it pulls away or parks.
constexpr double kPullAwayS = 18;
// Seconds for which the phone must change its word between cycling and driving to cut a ride.
constexpr double kVehicleChangeS = 120;

constexpr double kStayS = recordings::Parameters{}.stay_s;
// Between two stays, whatever keeps within a building is part of them.
constexpr double kBuildingM = 40;

bool is_unobserved(const Step& step) {
  return (step.duration_s > kLongestGapS && step.speed_mps < kAirborneMps) ||
         (step.duration_s > kStayS && step.speed_mps < kStandingMps);
}

// Positive where a step looks like riding, negative where it looks like being on foot.
double riding_evidence(const Step& step) {
  if (is_unobserved(step)) return -INFINITY;
  const double walk_mps = step.duration_s > kGapS ? kFastestBeelineWalkMps : kFastestWalkMps;
  const double limit_mps = std::lerp(walk_mps, kFastestRunMps, step.running);
  const double pace = step.speed_mps < kStandingMps
                          ? kStandingEvidence
                          : std::clamp(step.speed_mps - limit_mps, kWalkingEvidence, kFastEvidence);
  const double phone = kPhoneOnFootEvidence * (step.walking + step.running) +
                       kPhoneAboardEvidence * (step.cycling + step.automotive);
  return (pace + phone) * step.duration_s;
}

// Whether each step is in the first of two states, on the path with the most evidence for it less
// the cost of its changes. With two states Viterbi's recurrence is one clamped sum: `lead` is how
// far the best path that ends in the first state is ahead of the best that ends in the second.
template <class Evidence>
std::vector<bool> likeliest(std::span<const Step> steps, double change_cost, Evidence evidence) {
  std::vector<double> leads;
  leads.reserve(steps.size());
  double lead = 0;
  for (const Step& step : steps) {
    lead = std::clamp(lead, -change_cost, change_cost) + evidence(step);
    leads.push_back(lead);
  }
  std::vector<bool> path(steps.size());
  bool state = lead > 0;
  for (size_t i = steps.size(); i-- > 0;) {
    if (std::abs(leads[i]) > change_cost) state = leads[i] > 0;
    path[i] = state;
  }
  return path;
}

std::vector<Kind> foot_or_ride(std::span<const Step> steps) {
  const auto aboard = likeliest(steps, kChangeCost, riding_evidence);
  std::vector<Kind> kinds(steps.size(), foot);
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    if (!aboard[i]) continue;
    kinds[i] = ride;
    // Nobody gets on or off a vehicle that moves, so a ride goes on until it stops slowing down.
    for (const int64_t way : {-1, 1}) {
      double crept_s = 0;
      for (int64_t k = i + way; k >= 0 && k < std::ssize(steps) && !aboard[k]; k += way) {
        const double inner_mps = steps[k - way].speed_mps;
        crept_s += steps[k].duration_s;
        if (crept_s > kPullAwayS || inner_mps < kStandingMps || steps[k].speed_mps > inner_mps)
          break;
        kinds[k] = ride;
      }
    }
  }
  return kinds;
}

std::vector<Stretch> runs(std::span<const Kind> kinds) {
  std::vector<Stretch> found;
  for (int64_t i = 0; i < std::ssize(kinds); ++i) {
    if (found.empty() || found.back().kind != kinds[i]) found.push_back({i, i, kinds[i]});
    found.back().end = i + 1;
  }
  return found;
}

// Whether a stretch never gets clearly away from where it began, as when fixes wander indoors.
bool goes_nowhere(std::span<const Step> steps, double reach_m) {
  // Pauses and leaps lead elsewhere, but are no travel.
  if (std::ranges::all_of(steps, [](const Step& step) { return step.distance_m == 0; }))
    return true;
  return std::ranges::none_of(steps, [&](const Step& step) {
    const double noise_m = std::max(step.noise_m, steps.front().noise_m);
    return distance_m(steps.front().from, step.to) > reach_m + 6 * noise_m;
  });
}

// A bicycle goes onto a train with no walk to speak of. Only the phone notices.
std::vector<Stretch> cut_at_vehicle_changes(std::span<const Step> steps,
                                            std::span<const Stretch> stretches) {
  std::vector<Stretch> cut;
  for (const Stretch& stretch : stretches) {
    cut.push_back(stretch);
    if (stretch.kind != ride) continue;
    const auto cycling = likeliest(
        steps.subspan(stretch.begin, stretch.end - stretch.begin), kVehicleChangeS,
        [](const Step& step) { return (step.cycling - step.automotive) * step.duration_s; });
    for (int64_t i = 1; i < std::ssize(cycling); ++i) {
      if (cycling[i] == cycling[i - 1]) continue;
      cut.back().end = stretch.begin + i;
      cut.push_back({stretch.begin + i, stretch.end, ride});
    }
  }
  return cut;
}

}  // namespace

std::vector<Stretch> split(std::span<const Step> steps) {
  auto kinds = foot_or_ride(steps);
  const auto demote = [&](const Stretch& stretch, double reach_m, Kind kind) {
    if (goes_nowhere(steps.subspan(stretch.begin, stretch.end - stretch.begin), reach_m)) {
      std::fill(kinds.begin() + stretch.begin, kinds.begin() + stretch.end, kind);
    }
  };
  for (const Stretch& stretch : runs(kinds)) {
    if (stretch.kind == ride) demote(stretch, kBuildingM / 2, foot);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].staying || is_unobserved(steps[i])) kinds[i] = stay;
  }
  const auto found = runs(kinds);
  for (size_t i = 0; i < found.size(); ++i) {
    const bool after_stay = i == 0 || found[i - 1].kind == stay;
    const bool before_stay = i + 1 == found.size() || found[i + 1].kind == stay;
    const bool inside = i > 0 && i + 1 < found.size();
    if (after_stay && before_stay) {
      demote(found[i], kBuildingM, stay);
    } else if (inside && (after_stay || before_stay) && found[i].kind == foot) {
      demote(found[i], kBuildingM / 2, stay);
    }
  }
  return cut_at_vehicle_changes(steps, runs(kinds));
}

}  // namespace trodden::modes
