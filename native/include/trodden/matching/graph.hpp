// A road network as flat arrays that someone else owns. It is never written to, so threads and
// processes can share one. `domain/networks.py` describes each array.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "trodden/lines.hpp"

namespace trodden::matching {

// Ten-millionths of a degree, as OpenStreetMap keeps them.
struct Place {
  int32_t lon, lat;
};
inline constexpr double kPlaceDegrees = 1e-7;

inline LonLat lon_lat(Place place) { return {place.lon / 1e7, place.lat / 1e7}; }

// The greater of a value and zero. Compilers make std::max a branch, which a search mispredicts.
inline double positive(double value) { return (value + std::abs(value)) / 2; }

// As std::clamp from zero, to within rounding, and likewise with no branch.
inline double within(double value, double most) { return positive(value) - positive(value - most); }

// The point of a straight piece that is nearest to the origin, as a share of the piece.
inline double origin_share(Point start, Point piece) {
  return within(-dot(start, piece) / (dot(piece, piece) + 1e-12), 1);
}

// A longitude or a difference of two, brought within 180 degrees of zero.
inline double wrapped(double lon) {
  if (std::abs(lon) > 180) [[unlikely]]
    return lon - std::copysign(360, lon);
  return lon;
}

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
struct ArcCost {
  float weight;   // the weighted metres in a metre: 1 on the best roads
  float penalty;  // for entering against the rules, in nats; infinite if nobody could
  bool is_covered, is_wrong_way, lacks_access;
};

// All that a search asks of an arc, in half a cache line. It is the same for every profile.
struct ArcSummary {
  Place end;
  float length_m;
  uint32_t kind;        // into `costs`
  uint32_t first_next;  // in `junction_arcs`, of those that leave the junction at its end
  uint16_t next_count;
  uint16_t bends_per_km;  // in tenths of a right angle, of which a gentle curve has almost none
  Arc straight_on;        // the arc as which the road runs on, or kNone
  uint8_t start_bearing, end_bearing;  // in 256ths of a turn
  uint8_t bulge_m;                     // how far it strays from its chord; 255 for any more
  bool has_bans : 1, has_breaks : 1;
};
static_assert(sizeof(ArcSummary) == 32);

// The bounds of an edge, in coarse steps from the corner of a cell of the spatial index.
struct Box {
  int8_t west, south, east, north;
};

// A dead end and a road close to it, which may be joined on the ground though not in the map.
struct MapBreak {
  Arc from, to;
  float from_m, to_m;  // along each
  float gap_m;
};

// A change of bearing in right angles, squared while it is less than one: a slight bend costs a
// traveller almost nothing.
inline double sharpness(double right_angles) {
  return std::abs(right_angles) * (1 - positive(1 - std::abs(right_angles)));
}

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

struct Nearest {
  double distance_m2 = INFINITY, at_m = 0;
  Point xy{};
};

// The point of a shape that is nearest to the frame's origin.
Nearest nearest_on(const Shape& shape, const Frame& frame);

struct Surroundings {
  double nearest_m;  // the radius, if there is no edge within it
  size_t edges = 0;  // about how many there are
};

struct Graph {
  std::span<const Place> points;
  std::span<const float> point_along_m;
  std::span<const uint32_t> edge_starts, junction_arcs;
  std::span<const uint64_t> cells;
  std::span<const Box> cell_boxes;
  std::span<const ArcSummary> arcs;
  std::span<const MapBreak> breaks;  // sorted by `from`
  std::span<const uint32_t> ban_approaches;
  // These depend on the profile.
  std::span<const ArcCost> costs;
  std::span<const uint64_t> banned_turns;
  std::span<const uint32_t> ban_starts;

  Shape shape(Arc arc) const {
    const uint32_t first = edge_starts[edge_of(arc)], end = edge_starts[edge_of(arc) + 1];
    return {points.subspan(first, end - first), &point_along_m[first], is_forward(arc)};
  }
  const ArcCost& cost(Arc arc) const { return costs[arcs[arc].kind]; }
  // The arcs that leave the junction at which this one ends, its own reverse among them.
  std::span<const Arc> after(Arc arc) const {
    return junction_arcs.subspan(arcs[arc].first_next, arcs[arc].next_count);
  }
  std::span<const MapBreak> breaks_from(Arc arc) const;
  // No more than the distance from the origin to an arc whose ends lie at these points.
  double least_distance_m(Arc arc, Point start, Point end) const {
    const ArcSummary& summary = arcs[arc];
    const double bulge_m = summary.bulge_m < UINT8_MAX ? summary.bulge_m : summary.length_m / 2;
    return norm(between(start, end, origin_share(start, end - start))) - bulge_m;
  }
  // Every edge within radius_m of the frame's origin, and some beyond, each once.
  std::vector<uint32_t> edges_near(const Frame& frame, double radius_m) const;

  // Of the edges within radius_m that can be entered at less than the penalty.
  Surroundings surroundings(const Frame& frame, double radius_m, float penalty) const;

  // Whether a turn is forbidden. `earlier(n)` must give the nth arc before `from`, or kNone.
  template <class Earlier>
  bool is_banned(Arc from, Arc to, Earlier earlier) const {
    for (const uint64_t& turn : std::ranges::equal_range(banned_turns, uint64_t{from} << 32 | to)) {
      const Arc* approach = &ban_approaches[ban_starts[&turn - banned_turns.data()]];
      size_t n = 0;
      while (approach[n] != kNone && approach[n] == earlier(n + 1)) ++n;
      if (approach[n] == kNone) return true;
    }
    return false;
  }
};

// The box of the edge that each of the graph's `cells` names.
std::vector<Box> boxes_of_cells(const Graph& graph);

// Adds the spatial index's keys for a straight piece of an edge.
void index_piece(LonLat a, LonLat b, uint32_t edge, std::vector<uint64_t>& cells);

}  // namespace trodden::matching
