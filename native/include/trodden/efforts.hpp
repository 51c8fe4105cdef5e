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

#include "trodden/lines.hpp"

namespace trodden {

// Room for a line that is 25 m off, plus a receiver's drift. At 45 m, neighbouring roads match.
inline constexpr double kCorridorM = 35;

// Bounds a Corridor's memory, and its plane's stretch to 0.6%.
inline constexpr double kMaxSegmentM = 2'000'000;

// A track without its spikes, and with what is known of each step. `time_s` may be empty.
class PreparedTrack {
 public:
  struct Fix {
    Geocentric place;  // On a plane, z is 0.
    double time_s;     // The index, where the track has no times.
    int64_t index;     // In the track as it was given.
    // Of the step that ends here:
    double reach_m = 0;  // How far the athlete may have gone, bends included.
    double still_s = 0;  // How long the athlete stood before setting off, in a paused recording.
    bool gap = false;    // Whether fixes are missing.
    double total_reach_m = 0;
  };

  explicit PreparedTrack(std::span<const LonLat> places, std::span<const double> time_s = {});
  explicit PreparedTrack(LineView points, std::span<const double> time_s = {});

  const std::vector<Fix>& fixes() const { return fixes_; }
  bool on_plane() const { return on_plane_; }

  // A position counts these fixes, and its fraction lies on the step to the next.
  double time_at(double position) const;
  double index_at(double position) const;
  double position_at(double time_s) const;
  // The fixes just outside two fractional indices. Throws if there are none, or if end < start.
  std::pair<int, int> fixes_spanning(double start, double end) const;

 private:
  void prepare(std::span<const double> time_s);

  std::vector<Fix> fixes_;
  bool on_plane_;
};

// A line as evenly spaced stations, and how far from them a pass may be. The corridor narrows for a
// line so small that it could be passed without moving. Throws std::length_error past kMaxSegmentM.
class Corridor {
 public:
  explicit Corridor(std::span<const LonLat> line, double corridor_m = kCorridorM);
  explicit Corridor(LineView line, double corridor_m = kCorridorM);

  // The start or the finish line.
  struct Gate {
    Point centre, ahead;
    int station;
    double past_m(Point p) const { return dot(p - centre, ahead); }
    double distance_m(Point p) const { return norm(p - centre); }
  };

  Point project(const PreparedTrack::Fix& fix) const {
    return plane ? plane->to_xy(fix.place) : Point{fix.place.x, fix.place.y};
  }
  int last() const { return static_cast<int>(stations.size()) - 1; }
  double length_m() const { return spacing_m * last(); }
  // The station at this distance, in the coordinates that the line was given in.
  std::pair<double, double> place_at(double along_m) const;
  // The station so far beyond (or, if negative, before) another, or the line's end.
  int beyond(int station, double distance_m) const;
  // The first station from `from` to `to`, in either order, within `radius_m` of p.
  std::optional<int> first_near(Point p, int from, int to, double radius_m) const;

  // The station from `first` to `last` that is nearest to p.
  int nearest(Point p, int first, int last) const;
  // Whether most of the line lies between two stations that are close together.
  bool loops_between(int first, int last) const;

  std::optional<Plane> plane;
  Line stations;
  // The least travel up to each station: that of a point towed along on a rope, which
  // does not follow wiggles that could be the line's own errors.
  std::vector<double> least_m;
  // The length on a shorter rope: a line may be far off in places, but not all the way.
  double likely_m;
  double spacing_m;
  double width_m;  // To each side.
  double short_m;  // How far short of a gate a pass may begin or end.
  double visit_m;  // Within this distance, a track is still at a gate.
  Gate start, finish;

 private:
  void lay_out(LineView line, double corridor_m);
};

struct Pass {
  // Fractional indices into the track as it was given, and the fixes nearest to them.
  double start, end;
  int64_t start_index, end_index;
  double start_time_s, end_time_s;
  // From 0 to 1. Progress is the share of the line that the pass went through. Jump quality is
  // length / (length + distance travelled outside the corridor + 100 m for each time it left).
  double progress, jump_quality;
};

// Every pass, in order. The time is linear in the fixes near the line, and sublinear in the rest.
std::vector<Pass> find_passes(const Corridor& corridor, const PreparedTrack& track);

// How well the track from one fractional index to another follows the line, match or not.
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

// How fast a pass was, at the least: noise and jumps in position raise none of these.
struct Pace {
  double mean_mps;
  std::vector<double> sustained_mps;  // The top speed held for each of the given durations.
  double acceleration_mps2;           // The top acceleration held for eight seconds.
};

Pace pace_of(const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             std::span<const double> durations_s);

}  // namespace trodden
