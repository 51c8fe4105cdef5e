#include <algorithm>
#include <utility>

#include "dynamics.hpp"

namespace trodden::modes {
namespace {

// Above the speed limit of any street with traffic lights in a town.
constexpr double kFastRunMps = 20;
// A stop's position is its entrance or its pole, and a platform is this long.
constexpr double kAtStationM = 200;
constexpr double kAtBusStopM = 40;
// From the line on the map: a station's tracks and a motorway's lanes are wide, a cycleway may run
// beside a road, and a ferry keeps only roughly to its route.
constexpr double kOnRailwayM = 30;
constexpr double kOnMotorwayM = 20;
constexpr double kOnCyclewayM = 10;
constexpr double kOnFerryRouteM = 300;
// The cut between walking and riding can be this late or early.
constexpr double kBoardingS = 60;
// The way to a stop or a car is at most this many times its beeline. The rest of a walk is a
// stroll.
constexpr double kMostDetour = 2;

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
  Spread noise(steps.size());
  double fixes = 0, engine_fixes = 0;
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
    out.phone_running += share * step.running;
    out.phone_cycling += share * step.cycling;
    out.phone_automotive += share * step.automotive;
    noise.add(step.noise_m, 1);
    fixes += step.fixes;
    engine_fixes += step.engine_fixes;
  }
  out.engine_share = engine_fixes / fixes;
  out.noise_m = noise.quantile(0.5);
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

// The spread of the distances from halt to halt over their mean: 1 for halts at random.
double irregularity(std::span<const Step> steps, std::span<const size_t> halts) {
  if (halts.size() < 4) return NAN;
  double sum_m = 0, squares = 0;
  for (size_t i = 1; i < halts.size(); ++i) {
    double run_m = 0;
    for (size_t k = halts[i - 1]; k < halts[i]; ++k) run_m += steps[k].distance_m;
    sum_m += run_m;
    squares += run_m * run_m;
  }
  const auto runs = static_cast<double>(halts.size() - 1);
  return std::sqrt(std::max(0.0, runs * squares / (sum_m * sum_m) - 1) * runs / (runs - 1));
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
  if (nearby.empty()) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  Nearby least = nearby[fix];
  const auto include = [&](const Nearby& other) {
    least.station_m = std::fmin(least.station_m, other.station_m);
    least.bus_stop_m = std::fmin(least.bus_stop_m, other.bus_stop_m);
    least.pier_m = std::fmin(least.pier_m, other.pier_m);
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
  Share stations, bus_stops, by_stations, route, railway, motorway, cycleway, ferry_route;
  if (nearby.empty()) steps = {}, halts = {};
  for (const size_t i : halts) {
    const double noise_m = steps[i].noise_m;
    stations.add(std::fmin(nearby[i].station_m, nearby[i + 1].station_m), kAtStationM + noise_m);
    bus_stops.add(std::fmin(nearby[i].bus_stop_m, nearby[i + 1].bus_stop_m), kAtBusStopM + noise_m);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.duration_s > kGapS) continue;
    by_stations.add(nearby[i].station_m, kAtStationM + step.noise_m, step.distance_m);
    route.add(nearby[i].bus_stop_m, kAtBusStopM + step.noise_m, step.distance_m);
    railway.add(nearby[i].railway_m, kOnRailwayM + step.noise_m, step.distance_m);
    motorway.add(nearby[i].motorway_m, kOnMotorwayM + step.noise_m, step.distance_m);
    cycleway.add(nearby[i].cycleway_m, kOnCyclewayM + step.noise_m, step.distance_m);
    ferry_route.add(nearby[i].ferry_route_m, kOnFerryRouteM + step.noise_m, step.distance_m);
  }
  out.halts_at_stations = stations.value();
  out.halts_at_bus_stops = bus_stops.value();
  out.route_at_stations = by_stations.value();
  out.route_at_bus_stops = route.value();
  out.railway_share = railway.value();
  out.motorway_share = motorway.value();
  out.cycleway_share = cycleway.value();
  out.ferry_route_share = ferry_route.value();
}

}  // namespace

std::vector<Measures> measure(std::span<const Step> steps, std::span<const Nearby> nearby,
                              std::span<const Stretch> stretches) {
  std::vector<Measures> all;
  all.reserve(stretches.size());
  for (const auto& [begin, end, kind] : stretches) {
    const auto own = steps.subspan(begin, end - begin);
    Measures& out = all.emplace_back();
    if (kind == stay) continue;
    out.riding = kind == ride;
    measure_time(own, out);
    measure_dynamics(own, out);
    const auto halts = find_halts(own, out.top_mps);
    const double distance = std::max(out.distance_m, 1.0);
    out.straightness = std::min(1.0, distance_m(own.front().from, own.back().to) / distance);
    const Geocentric origin = own.front().from;
    const auto square_m2 = [&](const Step& step) {
      const double x = step.to.x - origin.x, y = step.to.y - origin.y, z = step.to.z - origin.z;
      return x * x + y * y + z * z;
    };
    out.reach_m = distance_m(origin, std::ranges::max_element(own, {}, square_m2)->to);
    out.halts_per_km = 1000 * static_cast<double>(halts.size()) / distance;
    out.halt_irregularity = irregularity(own, halts);
    out.fast_runs = count_fast_runs(own);
    measure_map(own, nearby.empty() ? nearby : nearby.subspan(begin), halts, out);
    const Nearby start = nearest_around(steps, nearby, begin);
    const Nearby finish = nearest_around(steps, nearby, end);
    out.start_station_m = start.station_m;
    out.end_station_m = finish.station_m;
    out.start_bus_stop_m = start.bus_stop_m;
    out.end_bus_stop_m = finish.bus_stop_m;
    out.start_pier_m = start.pier_m;
    out.end_pier_m = finish.pier_m;
  }
  for (size_t i = 0; i < all.size(); ++i) {
    if (stretches[i].kind != foot) continue;
    const double walk_m = all[i].distance_m * std::min(1.0, kMostDetour * all[i].straightness);
    if (i > 0) all[i - 1].walk_after_m = walk_m;
    if (i + 1 < all.size()) all[i + 1].walk_before_m = walk_m;
  }
  return all;
}

}  // namespace trodden::modes
