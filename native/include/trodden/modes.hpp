// From a phone's fixes to stretches on foot and aboard something, and the measures of each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::modes {

// A track's columns. All but the first two may be empty, and have NaN for a missing reading.
struct Fixes {
  std::span<const LonLat> places;
  std::span<const double> time_s, accuracy_m, ele_m, speed_mps;
  std::span<const double> phone_activity;  // unknown, still, walking, running, cycling, automotive
  std::span<const double> rpm;
};

// A window of the track's `recordings::Motion`.
struct RealFixes {
  std::span<const int64_t> kept;
  std::span<const LonLat> places;
  std::span<const double> error_m;
  std::span<const uint8_t> steps, staying;
};

// The way from one kept fix to the next.
struct Step {
  Geocentric from, to;
  double fixes, engine_fixes;  // the real fixes that it stands for, and those with a running engine
  double duration_s;
  double distance_m;
  double noise_m;     // how much of the distance may be error
  double speed_mps;   // the best estimate, from the positions and the sensed speed
  double sensed_mps;  // NaN without a reading
  double rise_m;      // NaN without elevations
  bool staying;
  double still, walking, running, cycling, automotive;  // shares of the time, says the phone
};

// The fixes that are kept, and the steps between them. A lone fix is not kept.
struct Timeline {
  std::vector<int64_t> rows;  // among the real fixes
  std::vector<LonLat> places;
  std::vector<Step> steps;
};

// Thins the fixes until motion outweighs their noise.
Timeline resample(const Fixes& fixes, const RealFixes& real);

enum Kind : int64_t { stay, foot, ride };

// The steps from `begin` up to, but not including, `end`.
struct Stretch {
  int64_t begin, end, kind;
};

// Stretches that cover the steps in order. Linear time.
std::vector<Stretch> split(std::span<const Step> steps);

// Metres from a kept fix to the nearest of each; NaN where the map knows of none around.
struct Nearby {
  double station_m, bus_stop_m, pier_m, railway_m, motorway_m, cycleway_m, ferry_route_m;
};

// Documented, in this order, by trodden.domain.modes.Features. NaN means unknown.
struct Measures {
  double duration_s, distance_m, reach_m, straightness;
  double slow_mps, cruise_mps, top_mps, sensed_cruise_mps, sensed_top_mps;
  double acceleration_mps2, unsteadiness, power_w_per_kg, climb_mps, slope_response;
  double moving_share, halts_per_km, halt_irregularity, fast_runs;
  double corners_per_km, bend_rad_per_km, cornering_mps2;
  double gap_share, noise_m, span_s;
  double phone_still, phone_on_foot, phone_running, phone_cycling, phone_automotive;
  double start_station_m, end_station_m, start_bus_stop_m, end_bus_stop_m, start_pier_m, end_pier_m;
  double halts_at_stations, halts_at_bus_stops, route_at_stations, route_at_bus_stops;
  double railway_share, motorway_share, cycleway_share, ferry_route_share;
  double riding, walk_before_m, walk_after_m, engine_share;
};

// `nearby` is empty, or has one item per kept fix, which is one more than there are steps. A stay
// is not measured.
std::vector<Measures> measure(std::span<const Step> steps, std::span<const Nearby> nearby,
                              std::span<const Stretch> stretches);

// Slower than this, a traveller is standing: half the pace of a slow walk.
constexpr double kStandingMps = 0.5;

// Phones that save power still report about once a minute. A longer silence is a lost signal.
constexpr double kGapS = 120;

}  // namespace trodden::modes
