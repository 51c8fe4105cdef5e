#include "trodden/matching/graph.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace trodden::matching {
namespace {

// The spatial index is a sorted list of keys, each a cell's number above an edge's.
constexpr double kCellDegrees = 0.002;
constexpr int64_t kColumns = 180'000;
constexpr int64_t kEquatorRow = kColumns / 4 + 2;
constexpr int kEdgeBits = 30;
constexpr double kBoxStepsPerCell = 48;
constexpr size_t kMostBoxedPoints = 200;
// An edge is filed under points this far apart, so a query reaches half of this further.
constexpr double kFilingDegrees = kCellDegrees / 2;

// As std::lower_bound, but with no branch to mispredict.
const uint64_t* first_from(std::span<const uint64_t> keys, uint64_t key) {
  const uint64_t* first = keys.data();
  for (size_t count = keys.size(); count > 1; count -= count / 2) {
    __builtin_prefetch(first + count / 4);
    __builtin_prefetch(first + count / 2 + count / 4);
    first = first[count / 2] < key ? first + count / 2 : first;
  }
  return first + (!keys.empty() && *first < key);
}

int64_t cell_number(double degrees) { return std::floor(degrees / kCellDegrees); }

uint64_t cell_key(int64_t column, int64_t row) {
  const int64_t cell = (row + kEquatorRow) * kColumns + (column + 2 * kColumns) % kColumns;
  return static_cast<uint64_t>(cell) << kEdgeBits;
}

// No difference of the sides is negative.
bool overlap(Box a, Box b) {
  return ((b.east - a.west) | (a.east - b.west) | (b.north - a.south) | (a.north - b.south)) >= 0;
}

// The corners are in degrees from the cell's.
Box box_of(Point low, Point high) {
  const auto steps = [](double degrees) {
    return static_cast<int8_t>(
        std::clamp(degrees * (kBoxStepsPerCell / kCellDegrees), -127.0, 127.0));
  };
  return {steps(low.x), steps(low.y), steps(high.x), steps(high.y)};
}

}  // namespace

std::vector<Box> boxes_of_cells(const Graph& graph) {
  std::vector<Box> boxes;
  boxes.reserve(graph.cells.size());
  for (const uint64_t key : graph.cells) {
    const int64_t cell = key >> kEdgeBits;
    const LonLat corner{cell % kColumns * kCellDegrees,
                        (cell / kColumns - kEquatorRow) * kCellDegrees};
    const Shape shape = graph.shape(2 * (key & ((1 << kEdgeBits) - 1)));
    // An edge of very many points may lie in as many cells, and is not worth measuring in each.
    if (shape.size() > kMostBoxedPoints) {
      boxes.push_back(box_of({-1, -1}, {1, 1}));
      continue;
    }
    Point low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY};
    for (size_t i = 0; i < shape.size(); ++i) {
      const LonLat place = lon_lat(shape.place(i));
      const Point from{wrapped(place.lon - corner.lon), place.lat - corner.lat};
      low = {std::min(low.x, from.x), std::min(low.y, from.y)};
      high = {std::max(high.x, from.x), std::max(high.y, from.y)};
    }
    boxes.push_back(box_of(low, high));
  }
  return boxes;
}

void index_piece(LonLat a, LonLat b, uint32_t edge, std::vector<uint64_t>& cells) {
  const double east = wrapped(b.lon - a.lon), north = b.lat - a.lat;
  const int steps = 1 + std::max(std::abs(east), std::abs(north)) / kFilingDegrees;
  for (int i = 0; i <= steps; ++i) {
    const uint64_t key =
        cell_key(cell_number(a.lon + east * i / steps), cell_number(a.lat + north * i / steps));
    if (cells.empty() || cells.back() != (key | edge)) cells.push_back(key | edge);
  }
}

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

Nearest nearest_on(const Shape& shape, const Frame& frame) {
  Nearest best;
  Point end = frame.xy(shape.place(0));
  for (size_t i = 1; i < shape.size(); ++i) {
    const Point start = std::exchange(end, frame.xy(shape.place(i)));
    const double share = nearest_share({0, 0}, start, end);
    const Point xy = between(start, end, share);
    if (dot(xy, xy) >= best.distance_m2) continue;
    best = {dot(xy, xy), std::lerp(shape.along_m(i - 1), shape.along_m(i), share), xy};
  }
  return best;
}

std::span<const MapBreak> Graph::breaks_from(Arc arc) const {
  return std::ranges::equal_range(breaks, arc, {}, &MapBreak::from);
}

namespace {

// The distance that `nearest_on` gives, in half the time.
double distance_to(const Shape& shape, const Frame& frame) {
  double least_m2 = INFINITY;
  Point end = frame.xy(shape.place(0));
  for (size_t i = 1; i < shape.size(); ++i) {
    const Point start = std::exchange(end, frame.xy(shape.place(i)));
    const Point xy = between(start, end, origin_share(start, end - start));
    least_m2 = std::min(least_m2, dot(xy, xy));
  }
  return std::sqrt(least_m2);
}

// Each edge whose box comes within radius_m, once for each cell that holds it.
std::vector<uint32_t> filed_near(const Graph& graph, const Frame& frame, double radius_m) {
  std::vector<uint32_t> edges(128);
  size_t count = 0;
  const auto [lon, lat] = frame.origin;
  const Point reach{std::min(1.0, radius_m / frame.degree_m.x), radius_m / frame.degree_m.y};
  const double east = reach.x + kFilingDegrees / 2, north = reach.y + kFilingDegrees / 2;
  const uint64_t* const end = graph.cells.data() + graph.cells.size();
  for (int64_t row = cell_number(lat - north); row <= cell_number(lat + north); ++row) {
    const uint64_t* found = nullptr;
    uint64_t following = 0;
    for (int64_t column = cell_number(lon - east); column <= cell_number(lon + east); ++column) {
      // The cells of a row follow each other in the index, but for the one at which it wraps.
      const uint64_t key = cell_key(column, row);
      if (key != following) found = first_from(graph.cells, key);
      following = key + (uint64_t{1} << kEdgeBits);
      const Point centre{lon - column * kCellDegrees, lat - row * kCellDegrees};
      const Box wanted = box_of(centre - reach, centre + reach);
      const uint64_t* const first = found;
      while (found != end && *found < following) ++found;
      if (edges.size() < count + (found - first)) edges.resize(2 * count + (found - first));
      const Box* box = graph.cell_boxes.data() + (first - graph.cells.data());
      for (const uint64_t filed : std::span(first, found)) {
        edges[count] = static_cast<uint32_t>(filed ^ key);
        count += overlap(*box++, wanted);
      }
    }
  }
  edges.resize(count);
  return edges;
}

}  // namespace

std::vector<uint32_t> Graph::edges_near(const Frame& frame, double radius_m) const {
  std::vector<uint32_t> edges = filed_near(*this, frame, radius_m);
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

Surroundings Graph::surroundings(const Frame& frame, double radius_m, float penalty) const {
  std::vector<uint32_t> edges = filed_near(*this, frame, radius_m);
  Surroundings found{radius_m};
  for (const uint32_t edge : edges) {
    edges[found.edges] = edge;
    found.edges += (cost(2 * edge).penalty < penalty) | (cost(2 * edge + 1).penalty < penalty);
  }
  if (found.edges == 0) return found;
  std::vector<double> least_m(found.edges);
  size_t likeliest = 0;
  for (size_t i = 0; i < found.edges; ++i) {
    const Arc arc = 2 * edges[i];
    least_m[i] = least_distance_m(arc, frame.xy(arcs[arc + 1].end), frame.xy(arcs[arc].end));
    likeliest = least_m[i] < least_m[likeliest] ? i : likeliest;
  }
  // Once the likeliest is measured, few others need be.
  std::swap(edges[0], edges[likeliest]);
  std::swap(least_m[0], least_m[likeliest]);
  for (size_t i = 0; i < found.edges; ++i) {
    if (least_m[i] >= found.nearest_m) continue;
    found.nearest_m = std::min(found.nearest_m, distance_to(shape(2 * edges[i]), frame));
  }
  return found;
}

}  // namespace trodden::matching
