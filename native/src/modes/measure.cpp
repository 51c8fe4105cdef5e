#include <algorithm>
#include <utility>

#include "trodden/modes.hpp"

namespace trodden::modes {
namespace {

// The top speed is the one exceeded for a tenth of the time, so that no stray fix sets it.
constexpr double kTopQuantile = 0.9;
// Longer steps average a change of speed, or a corner, away.
constexpr double kFineStepS = 12;
// Above the speed limit of any street with traffic lights in a town.
constexpr double kFastRunMps = 20;
// A street corner taken in one step. Rails do not bend so.
constexpr double kCornerRad = 0.7;
// A stop's position is its entrance or its pole, and a platform is this long.
constexpr double kAtStationM = 200;
constexpr double kAtBusStopM = 40;
constexpr double kOnRailwayM = 30;
// The cut between walking and riding can be this late or early.
constexpr double kBoardingS = 60;

// Values, each of which lasted some time.
class Spread {
 public:
  void add(double value, double weight) {
    if (std::isnan(value)) return;
    items_.push_back({value, weight});
    total_ += weight;
  }
  double total() const { return total_; }
  double quantile(double share) {
    if (!std::ranges::is_sorted(items_)) std::ranges::sort(items_);
    double below = 0;
    for (const auto& [value, weight] : items_) {
      if ((below += weight) >= share * total_) return value;
    }
    return NAN;
  }

 private:
  std::vector<std::pair<double, double>> items_;
  double total_ = 0;
};

// The share of the known distances that are within a limit; NaN if none is known.
class Share {
 public:
  void add(double distance_m, double limit_m, double weight = 1) {
    if (!std::isnan(distance_m)) known_ += weight;
    if (distance_m <= limit_m) within_ += weight;
  }
  double value() const { return known_ > 0 ? within_ / known_ : NAN; }

 private:
  double known_ = 0, within_ = 0;
};

void measure_time(std::span<const Step> steps, Measures& out) {
  Spread noise;
  for (const Step& step : steps) out.duration_s += step.duration_s;
  for (const Step& step : steps) {
    const double share = step.duration_s / out.duration_s;
    if (step.speed_mps >= kStandingMps) {
      out.distance_m += step.speed_mps * step.duration_s;
      out.moving_share += share;
    }
    if (step.duration_s > kGapS) out.gap_share += share;
    out.phone_still += share * step.still;
    out.phone_on_foot += share * (step.walking + step.running);
    out.phone_cycling += share * step.cycling;
    out.phone_automotive += share * step.automotive;
    noise.add(step.noise_m, 1);
  }
  out.noise_m = noise.quantile(0.5);
}

void measure_speed(std::span<const Step> steps, Measures& out) {
  Spread computed, sensed, acceleration;
  double corners = 0, fine_m = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.speed_mps < kStandingMps) continue;
    computed.add(step.distance_m / step.duration_s, step.duration_s);
    if (step.sensed_mps >= kStandingMps) sensed.add(step.sensed_mps, step.duration_s);
    if (i == 0 || std::max(step.duration_s, steps[i - 1].duration_s) > kFineStepS) continue;
    const double between_s = (step.duration_s + steps[i - 1].duration_s) / 2;
    acceleration.add(std::abs(step.speed_mps - steps[i - 1].speed_mps) / between_s, between_s);
    fine_m += step.distance_m;
    corners += step.turn_rad > kCornerRad;
  }
  const bool moved = computed.total() > 0;
  const bool is_sensed = sensed.total() > computed.total() / 3;
  const bool is_fine = acceleration.total() > computed.total() / 3;
  out.cruise_mps = moved ? computed.quantile(0.5) : 0;
  out.top_mps = moved ? computed.quantile(kTopQuantile) : 0;
  out.sensed_cruise_mps = is_sensed ? sensed.quantile(0.5) : NAN;
  out.sensed_top_mps = is_sensed ? sensed.quantile(kTopQuantile) : NAN;
  out.acceleration_mps2 = is_fine ? acceleration.quantile(kTopQuantile) : NAN;
  out.corners_per_km = is_fine && fine_m > 0 ? 1000 * corners / fine_m : NAN;
}

// The slowest step of each dip in speed. Sparse fixes seldom show a halt as a speed of zero, so a
// dip runs from under a quarter of the top speed until half of it is regained.
std::vector<size_t> find_halts(std::span<const Step> steps, double top_mps) {
  std::vector<size_t> halts;
  bool under_way = false;
  for (size_t i = 0; i < steps.size(); ++i) {
    const double speed = steps[i].speed_mps;
    if (speed > top_mps / 2) {
      under_way = true;
    } else if (under_way && speed < top_mps / 4) {
      under_way = false;
      halts.push_back(i);
    } else if (!under_way && !halts.empty() && speed < steps[halts.back()].speed_mps) {
      halts.back() = i;
    }
  }
  if (!under_way && !halts.empty()) halts.pop_back();  // the arrival
  return halts;
}

double count_fast_runs(std::span<const Step> steps) {
  double runs = 0;
  bool halted = true;
  for (const Step& step : steps) {
    if (step.speed_mps < kFastRunMps / 5) halted = true;
    if (step.speed_mps > kFastRunMps && step.distance_m > 5 * step.noise_m) {
      runs += std::exchange(halted, false);
    }
  }
  return runs;
}

// The least distances over the kept fixes within kBoardingS of one of them.
Nearby nearest_around(std::span<const Step> steps, std::span<const Nearby> nearby, size_t fix) {
  Nearby least = nearby[fix];
  const auto include = [&](const Nearby& other) {
    least.station_m = std::fmin(least.station_m, other.station_m);
    least.bus_stop_m = std::fmin(least.bus_stop_m, other.bus_stop_m);
  };
  double before_s = 0, after_s = 0;
  for (size_t i = fix; i > 0 && (before_s += steps[i - 1].duration_s) <= kBoardingS; --i) {
    include(nearby[i - 1]);
  }
  for (size_t i = fix; i < steps.size() && (after_s += steps[i].duration_s) <= kBoardingS; ++i) {
    include(nearby[i + 1]);
  }
  return least;
}

void measure_map(std::span<const Step> steps, std::span<const Nearby> nearby,
                 std::span<const size_t> halts, Measures& out) {
  Share stations, bus_stops, route, railway;
  for (const size_t i : halts) {
    const double noise_m = steps[i].noise_m;
    stations.add(std::fmin(nearby[i].station_m, nearby[i + 1].station_m), kAtStationM + noise_m);
    bus_stops.add(std::fmin(nearby[i].bus_stop_m, nearby[i + 1].bus_stop_m), kAtBusStopM + noise_m);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.duration_s > kGapS) continue;
    route.add(nearby[i].bus_stop_m, kAtBusStopM + step.noise_m, step.distance_m);
    railway.add(nearby[i].railway_m, kOnRailwayM + step.noise_m, step.distance_m);
  }
  out.halts_at_stations = stations.value();
  out.halts_at_bus_stops = bus_stops.value();
  out.route_at_bus_stops = route.value();
  out.railway_share = railway.value();
}

}  // namespace

std::vector<Measures> measure(std::span<const Step> steps, std::span<const LonLat> places,
                              std::span<const Nearby> nearby, std::span<const Stretch> stretches) {
  const std::vector<Nearby> no_map(nearby.empty() ? steps.size() + 1 : 0, {NAN, NAN, NAN});
  if (nearby.empty()) nearby = no_map;
  std::vector<Measures> all;
  for (const auto& [begin, end, kind] : stretches) {
    const auto own = steps.subspan(begin, end - begin);
    Measures& out = all.emplace_back();
    measure_time(own, out);
    measure_speed(own, out);
    const auto halts = find_halts(own, out.top_mps);
    const double distance = std::max(out.distance_m, 1.0);
    out.straightness = std::min(1.0, beeline_m(places, own.front(), own.back()) / distance);
    for (const Step& step : own) {
      out.reach_m = std::max(out.reach_m, beeline_m(places, own.front(), step));
    }
    out.halts_per_km = 1000 * static_cast<double>(halts.size()) / distance;
    out.fast_runs = count_fast_runs(own);
    measure_map(own, nearby.subspan(begin), halts, out);
    const Nearby start = nearest_around(steps, nearby, begin);
    const Nearby finish = nearest_around(steps, nearby, end);
    out.start_station_m = start.station_m;
    out.end_station_m = finish.station_m;
    out.start_bus_stop_m = start.bus_stop_m;
    out.end_bus_stop_m = finish.bus_stop_m;
  }
  return all;
}

}  // namespace trodden::modes
