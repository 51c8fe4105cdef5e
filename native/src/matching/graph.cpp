#include "trodden/matching/graph.hpp"

#include <algorithm>
#include <numbers>

#include "trodden/lines.hpp"

namespace trodden::matching {
namespace {

// The spatial index is a sorted list of keys, each a cell's number above an edge's.
constexpr double kCellDegrees = 0.002;
constexpr int64_t kColumns = 180'000;
constexpr int kEdgeBits = 30;
// An edge is filed under points this far apart, so a query reaches half of this further.
constexpr double kFilingDegrees = kCellDegrees / 2;
// An arc's bearing is taken over this length, past the kinks with which junctions are drawn.
constexpr double kBearingM = 10;

// The sorted keys that equal this one but for their low bits, which in this one are zero. The
// search has no branch to mispredict, unlike std::lower_bound.
std::span<const uint64_t> with_prefix(std::span<const uint64_t> keys, uint64_t key, int low_bits) {
  auto first = keys.begin();
  for (size_t count = keys.size(); count > 1; count -= count / 2) {
    first = first[count / 2] < key ? first + count / 2 : first;
  }
  first += !keys.empty() && *first < key;
  auto end = first;
  while (end != keys.end() && (*end ^ key) >> low_bits == 0) ++end;
  return {first, end};
}

int64_t cell_number(double degrees) { return std::floor(degrees / kCellDegrees); }

uint64_t cell_key(int64_t column, int64_t row) {
  const int64_t cell = (row + kColumns / 4 + 2) * kColumns + (column + 2 * kColumns) % kColumns;
  return static_cast<uint64_t>(cell) << kEdgeBits;
}

void file_piece(LonLat a, LonLat b, uint32_t edge, std::vector<uint64_t>& cells) {
  const double east = wrapped(b.lon - a.lon), north = b.lat - a.lat;
  const int steps = 1 + std::max(std::abs(east), std::abs(north)) / kFilingDegrees;
  for (int i = 0; i <= steps; ++i) {
    const uint64_t key =
        cell_key(cell_number(a.lon + east * i / steps), cell_number(a.lat + north * i / steps));
    if (cells.empty() || cells.back() != (key | edge)) cells.push_back(key | edge);
  }
}

uint8_t bearing(const Shape& shape, const Frame& nearby) {
  const Point ahead = nearby.moved_to(lon_lat(shape.place(0))).xy(shape.lon_lat_at(kBearingM));
  return static_cast<uint8_t>(std::lround(std::atan2(ahead.x, ahead.y) * 128 / std::numbers::pi));
}

}  // namespace

Frame Frame::at(LonLat origin) {
  // The length of a degree on the WGS84 ellipsoid. At a pole, it is kept from vanishing.
  const double cos = std::max(1e-4, std::cos(origin.lat * std::numbers::pi / 180));
  const double flattening = 1 / (1 - 6.69437999014e-3 * (1 - cos * cos));
  const double degree_m = 111'319.4908 * std::sqrt(flattening);
  return {origin, {degree_m * cos, degree_m * flattening * (1 - 6.69437999014e-3)}, origin.lat};
}

size_t Shape::piece_at(double at_m) const {
  size_t first = 0;
  for (size_t count = size() - 1; count > 1; count -= count / 2) {
    first += (along_m(first + count / 2) <= at_m) * (count / 2);
  }
  return first;
}

LonLat Shape::lon_lat_at(double at_m) const {
  const size_t i = piece_at(at_m);
  const LonLat a = lon_lat(place(i)), b = lon_lat(place(i + 1));
  if (at_m >= along_m(i + 1)) return b;
  const double share = (at_m - along_m(i)) / (along_m(i + 1) - along_m(i));
  return {wrapped(a.lon + wrapped(b.lon - a.lon) * share), a.lat + (b.lat - a.lat) * share};
}

std::span<const uint64_t> Graph::bans_after(Arc arc) const {
  return with_prefix(banned_turns, uint64_t{arc} << 32, 32);
}

std::vector<uint32_t> Graph::edges_near(const Frame& frame, double radius_m) const {
  const auto [lon, lat] = frame.origin;
  const double east = std::min(1.0, radius_m / frame.degree_m.x) + kFilingDegrees / 2;
  const double north = radius_m / frame.degree_m.y + kFilingDegrees / 2;
  std::vector<uint32_t> edges;
  for (int64_t row = cell_number(lat - north); row <= cell_number(lat + north); ++row) {
    for (int64_t column = cell_number(lon - east); column <= cell_number(lon + east); ++column) {
      const uint64_t key = cell_key(column, row);
      for (const uint64_t found : with_prefix(cells, key, kEdgeBits)) edges.push_back(found ^ key);
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

Survey survey(std::span<const Place> points, std::span<const uint32_t> edge_starts) {
  Survey result{std::vector<float>(points.size()), {}, {}};
  Frame frame = Frame::at({0, 0});
  for (uint32_t edge = 0; edge + 1 < edge_starts.size(); ++edge) {
    const uint32_t first = edge_starts[edge], end = edge_starts[edge + 1];
    double along_m = 0;
    for (uint32_t i = first + 1; i < end; ++i) {
      frame = frame.moved_to(lon_lat(points[i - 1]));
      result.point_along_m[i] = along_m += norm(frame.xy(points[i]));
      file_piece(frame.origin, lon_lat(points[i]), edge, result.cells);
    }
    for (const bool forward : {true, false}) {
      const Shape shape(points.subspan(first, end - first), &result.point_along_m[first], forward);
      result.arc_bearings.push_back(bearing(shape, frame));
    }
  }
  auto& cells = result.cells;
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return result;
}

}  // namespace trodden::matching
