// From a phone's fixes to stretches on foot and aboard something, and the measures of each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::modes {

// The real fixes, as `recordings::motion` finds them. The last three channels may be empty, and
// have NaN for a missing reading.
struct Fixes {
  std::span<const LonLat> places;
  std::span<const double> time_s, error_m;
  std::span<const double> part;     // how many pauses and leaps lie before the fix
  std::span<const double> staying;  // 1 for a fix of a stay, all of which have one place
  std::span<const double> ele_m, speed_mps;
  std::span<const double> phone_activity;  // unknown, still, walking, running, cycling, automotive
};

// The way from one kept fix to the next. All doubles, so that steps are the rows of an array.
struct Step {
  double first, last;  // the indices of the two fixes
  double duration_s;
  double distance_m;
  double noise_m;     // how much of the distance may be error
  double speed_mps;   // the best estimate, from the positions and the sensed speed
  double sensed_mps;  // NaN without a reading
  double rise_m;      // NaN without elevations
  double staying;     // 1 within a stay, and else 0
  double still, walking, running, cycling, automotive;  // shares of the time, says the phone
};

// Thins the fixes until motion outweighs their noise.
std::vector<Step> resample(const Fixes& fixes);

enum Kind : int64_t { stay, foot, ride };

// The steps from `begin` up to, but not including, `end`.
struct Stretch {
  int64_t begin, end, kind;
};

// Stretches that cover the steps in order. Linear time.
std::vector<Stretch> split(std::span<const Step> steps, std::span<const LonLat> places);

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
};

// `nearby` is empty, or has one item per kept fix, which is one more than there are steps.
std::vector<Measures> measure(std::span<const Step> steps, std::span<const LonLat> places,
                              std::span<const Nearby> nearby, std::span<const Stretch> stretches);

// Slower than this, a traveller is standing: half the pace of a slow walk.
constexpr double kStandingMps = 0.5;

// Phones that save power still report about once a minute. A longer silence is a lost signal.
constexpr double kGapS = 120;

// The straight distance from the start of one step to the end of another.
inline double beeline_m(std::span<const LonLat> places, const Step& from, const Step& to) {
  return distance_m(geocentric(places[static_cast<size_t>(from.first)]),
                    geocentric(places[static_cast<size_t>(to.last)]));
}

}  // namespace trodden::modes
