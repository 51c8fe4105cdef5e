// The segment matcher: where a track goes along a line from its start to its finish, in order.
//
// Prepare each track and each line once, and pair them freely, from any thread. A pair must be both
// on the earth or both on one plane. Lengths are in metres and times in seconds.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "trodden/effort_parameters.hpp"
#include "trodden/lines.hpp"
#include "trodden/recordings.hpp"

namespace trodden {

// Bounds a Corridor's memory, and its plane's stretch to 0.6%.
inline constexpr double kMaxSegmentM = 2'000'000;

// A track's real fixes, as the recording model finds them, and what is known of each step.
// `time_s` has a value for each fix as given, or none.
class PreparedTrack {
 public:
  struct Fix {
    Geocentric place;  // On a plane, z is 0.
    double time_s;     // The index, where the track has no times.
    int64_t index;     // In the track as it was given.
    // Of the step that ends here:
    double reach_m = 0;       // How far the athlete may have gone, bends included.
    double still_s = 0;       // For how much of it the athlete stood.
    bool stood_last = false;  // Whether that was after moving, and not before.
    bool sparse = false;      // Whether it is long enough to hide a bend.
    bool gap = false;         // Whether fixes are missing.
    double total_reach_m = 0;
  };

  // These fields of a recordings::Motion.
  template <class Place>
  struct RealOf {
    std::span<const int64_t> kept;
    std::span<const Place> places;
    std::span<const uint8_t> steps;
  };
  using Real = RealOf<LonLat>;

  PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s, const Real& real);
  // These two work out the motion themselves, from places and times alone.
  explicit PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s = {});
  explicit PreparedTrack(LineView points, std::span<const double> time_s = {});

  const std::vector<Fix>& fixes() const { return fixes_; }
  bool on_plane() const { return on_plane_; }

  // A position counts these fixes, and its fraction lies on the step to the next.
  double time_at(double position) const;
  double index_at(double position) const;
  // The fixes just outside two fractional indices. Throws if there are none, or if end < start.
  std::pair<int, int> fixes_spanning(double start, double end) const;

 private:
  template <class Place>
  void place(std::span<const Place> places, std::span<const double> time_s,
             const RealOf<Place>& real);
  void estimate_steps(std::span<const uint8_t> steps, bool timed);

  std::vector<Fix> fixes_;
  bool on_plane_ = false;
};

// A line as evenly spaced stations, and how far from them a pass may be. Throws std::length_error
// past kMaxSegmentM.
class Corridor {
 public:
  explicit Corridor(std::span<const LonLat> line, const EffortParameters& parameters = {});
  explicit Corridor(LineView line, const EffortParameters& parameters = {});

  // The start or the finish line.
  struct Gate {
    Point centre, ahead;
    int station;
    int inwards;  // The direction, in stations and in time, that leads into the segment: 1 or -1.
    double past_m(Point p) const { return dot(p - centre, ahead); }
    double distance_m(Point p) const { return norm(p - centre); }
  };

  Point project(const PreparedTrack::Fix& fix) const {
    return plane ? plane->to_xy(fix.place) : Point{fix.place.x, fix.place.y};
  }
  int last() const { return static_cast<int>(stations.size()) - 1; }
  double length_m() const { return spacing_m * last(); }
  // A track that gets this far from the line has left it for good.
  double lost_m() const { return parameters.max_detour_m + width_m; }
  // The station at this distance, in the coordinates that the line was given in.
  std::pair<double, double> place_at(double along_m) const;
  // The station so far beyond (or, if negative, before) another, or the line's end.
  int beyond(int station, double distance_m) const;
  // The first station from `from` to `to`, in either order, within `radius_m` of p.
  std::optional<int> first_near(Point p, int from, int to, double radius_m) const;
  // A station within `radius_m` of p that an athlete who has got to `station` may turn up at.
  std::optional<int> near_around(Point p, int station, double radius_m) const;
  // The station from `first` to `last` that is nearest to p.
  int nearest(Point p, int first, int last) const;
  // The same line from its finish to its start.
  Corridor reversed() const;

  EffortParameters parameters;
  std::optional<Plane> plane;
  Line stations;
  // The course is the line without wiggles that could be its own errors. At each station, its
  // direction, which shrinks below 1 where the line turns, and its length from the start.
  std::vector<Point> course;
  std::vector<double> course_m;
  double spacing_m;
  double width_m;   // To each side.
  double short_m;   // How far short of a gate a pass may begin or end.
  double detour_m;  // How much of the line a pass may miss at a time.
  double visit_m;   // Within this distance, a track is still at a gate.
  // What a round loop encloses, positive if it runs anticlockwise; 0 for any other line.
  double loop_m2 = 0;
  Gate start, finish;

 private:
  void lay_out(LineView line);
  void smooth_course();
};

struct Pass {
  // Fractional indices into the track as it was given, and the fixes nearest to them.
  double start, end;
  int64_t start_index, end_index;
  double start_time_s, end_time_s;
  // From 0 to 1. Progress is the share of the line that the pass went through. Jump quality is
  // length / (length + distance travelled outside the corridor + 100 m for each time it left).
  double progress, jump_quality;
  double cost_m;  // Of its alignment; 0 from `fit`.
};

// Every pass, in order. The time is linear in the fixes near the line, and sublinear in the rest.
std::vector<Pass> find_passes(const Corridor& corridor, const PreparedTrack& track);

// How well the track from one fractional index to another follows the line, match or not. Its
// progress counts the stations that the track goes along, in whatever order.
Pass fit(const Corridor& corridor, const PreparedTrack& track, double start, double end);

// Where the attempt that got furthest came to an end, for a track that has no pass.
struct Miss {
  // missed_start, wrong_direction, left_segment, shortcut, turned_back, track_ended, missed_finish,
  // strayed, alongside, unrecorded or crossed.
  std::string reason;
  double progress;
  double along_m;
  int64_t track_index;
  double offset_m;  // From the start if that was missed; else from the line, on giving up.
};

// The track must have a fix.
Miss find_miss(const Corridor& corridor, const PreparedTrack& track);

// What moving takes of an athlete, such as the watts for each kilogram.
struct Demand {
  double per_speed, per_speed_cubed, per_climb;
  double steepest;  // A steeper grade than this is a fault of the altimeter, and takes nothing.

  double of(double speed_mps, double climb_mps) const {
    const double climbing = climb_mps > steepest * speed_mps ? 0 : per_climb * climb_mps;
    return (per_speed + per_speed_cubed * speed_mps * speed_mps) * speed_mps + climbing;
  }
};

// How hard a pass was, at the least: noise and jumps in position or elevation raise none of these.
struct Pace {
  double mean_mps;
  double rise_m;                 // NaN without elevations.
  double acceleration_mps2 = 0;  // The top acceleration held for six seconds.
  // The top speed and the top demand held for each of the durations that fit in the pass.
  std::vector<double> sustained_mps{}, sustained_demand{};
};

// `ele_m` has a value for each fix as given, or none. The durations rise.
Pace pace_of(const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             std::span<const double> ele_m, const Demand& demand,
             std::span<const double> durations_s);

}  // namespace trodden
