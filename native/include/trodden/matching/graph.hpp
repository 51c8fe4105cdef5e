// A road network as flat arrays that someone else owns. It is never written to, so threads and
// processes can share one. `domain/networks.py` describes each array.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::matching {

// Ten-millionths of a degree, as OpenStreetMap keeps them.
struct Place {
  int32_t lon, lat;
};
inline constexpr double kPlaceDegrees = 1e-7;

inline LonLat lon_lat(Place place) { return {place.lon / 1e7, place.lat / 1e7}; }

// A longitude or a difference of two, brought within 180 degrees of zero.
inline double wrapped(double lon) { return lon > 180 ? lon - 360 : lon < -180 ? lon + 360 : lon; }

// Metres east and north of an origin. Good within a few kilometres of it, and far cheaper than a
// Plane, so each fix can have its own.
struct Frame {
  LonLat origin;
  Point degree_m;

  static Frame at(LonLat origin);
  // The frame of a place nearby, with no trigonometry while the latitude is much the same.
  Frame moved_to(LonLat place) const {
    return std::abs(place.lat - scale_lat) < 0.005 ? Frame{place, degree_m, scale_lat} : at(place);
  }
  Point xy(LonLat place) const {
    return {wrapped(place.lon - origin.lon) * degree_m.x, (place.lat - origin.lat) * degree_m.y};
  }
  Point xy(Place place) const {
    return xy(LonLat{place.lon * kPlaceDegrees, place.lat * kPlaceDegrees});
  }
  LonLat lon_lat(Point point) const {
    return {wrapped(origin.lon + point.x / degree_m.x), origin.lat + point.y / degree_m.y};
  }

  double scale_lat;
};

// An edge in one direction: twice the edge's index, plus one against the order of its points.
using Arc = uint32_t;
inline constexpr uint32_t kNone = UINT32_MAX;

inline uint32_t edge_of(Arc arc) { return arc >> 1; }
inline bool is_forward(Arc arc) { return (arc & 1) == 0; }
inline Arc reversed(Arc arc) { return arc ^ 1; }

// What a profile makes of one kind of way in one direction.
struct Toll {
  float weight;  // how long a metre feels: 1 on the best roads
  float breach;  // the cost of entering against the rules, in nats
};

// The points of an arc, in the order of travel.
class Shape {
 public:
  Shape(std::span<const Place> points, const float* along_m, bool forward)
      : size_(points.size()),
        stride_(2 * forward - 1),
        points_(points.data() + !forward * (size_ - 1)),
        along_m_(along_m + !forward * (size_ - 1)),
        length_m_(along_m[size_ - 1]) {}

  size_t size() const { return size_; }
  double length_m() const { return length_m_; }
  Place place(ptrdiff_t i) const { return points_[i * stride_]; }
  double along_m(ptrdiff_t i) const { return std::abs(double{along_m_[i * stride_]} - *along_m_); }
  // The first point of the straight piece on which at_m lies.
  size_t piece_at(double at_m) const;
  LonLat lon_lat_at(double at_m) const;

 private:
  size_t size_;
  ptrdiff_t stride_;
  const Place* points_;
  const float* along_m_;
  double length_m_;
};

struct Graph {
  std::span<const Place> points;
  std::span<const float> point_along_m;
  std::span<const uint32_t> edge_starts, edge_kinds, arc_junctions;
  std::span<const uint8_t> arc_bearings;
  std::span<const uint32_t> junction_starts, junction_arcs;
  std::span<const uint64_t> cells;
  // These two depend on the profile.
  std::span<const Toll> tolls;
  std::span<const uint64_t> banned_turns;

  Shape shape(Arc arc) const {
    const uint32_t first = edge_starts[edge_of(arc)], end = edge_starts[edge_of(arc) + 1];
    return {points.subspan(first, end - first), &point_along_m[first], is_forward(arc)};
  }
  Toll toll(Arc arc) const { return tolls[2 * edge_kinds[edge_of(arc)] + (arc & 1)]; }
  // The arcs that leave the junction at which this one ends, its own reverse among them.
  std::span<const Arc> after(Arc arc) const {
    const uint32_t junction = arc_junctions[reversed(arc)], first = junction_starts[junction];
    return junction_arcs.subspan(first, junction_starts[junction + 1] - first);
  }
  // The part of banned_turns that is about turns from this arc.
  std::span<const uint64_t> bans_after(Arc arc) const;
  // Every edge within radius_m of the frame's origin, and some beyond, each once.
  std::vector<uint32_t> edges_near(const Frame& frame, double radius_m) const;
};

// The arrays that follow from the edges' points. Each edge must have two or more.
struct Survey {
  std::vector<float> point_along_m;
  std::vector<uint8_t> arc_bearings;
  std::vector<uint64_t> cells;
};

Survey survey(std::span<const Place> points, std::span<const uint32_t> edge_starts);

}  // namespace trodden::matching
