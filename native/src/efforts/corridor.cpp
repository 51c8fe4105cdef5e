#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "trodden/efforts.hpp"

namespace trodden {
namespace {

// Close enough that the circles about the stations make a corridor with straight sides.
constexpr double kSpacingM = 5;
// Receivers take a while to find themselves, and people stop the clock on sight of the finish.
constexpr double kShortM = 25;
// A line that stays within this distance of its start gets a narrower corridor, in proportion.
constexpr double kSmallM = 60;
// A gate stands square to this much of the line: more than jitter, and less than a bend.
constexpr double kHeadingM = 15;

// The unit vector from the first of the stations to the first one that is far enough from it.
Point heading(std::ranges::range auto stations, double far_m) {
  const Point first = *stations.begin();
  for (const Point station : stations) {
    const double distance_m = norm(station - first);
    if (distance_m >= far_m && distance_m > 0) return (station - first) * (1 / distance_m);
  }
  return {1, 0};
}

// The length up to each station of the stations' moving average, over `radius` to each side.
std::vector<double> smoothed_lengths(const Line& stations, int radius) {
  const int count = std::ssize(stations);
  std::vector<double> lengths(count);
  for (int i = 1; i < count; ++i) {
    const int from = std::max(0, i - radius), to = std::min(count - 1, i + radius - 1);
    lengths[i] = lengths[i - 1] + norm(stations[to] - stations[from]) / (to - from);
  }
  return lengths;
}

}  // namespace

Corridor::Corridor(std::span<const LonLat> line, double corridor_m) {
  if (!line.empty()) plane.emplace(line[line.size() / 2]);
  lay_out(plane ? plane->to_xy(line) : Line(), corridor_m);
}

Corridor::Corridor(LineView line, double corridor_m) { lay_out(line, corridor_m); }

void Corridor::lay_out(LineView line, double corridor_m) {
  const double length_m = line.empty() ? 0 : distances_along(line).back();
  if (!(length_m > 0)) throw std::invalid_argument("the line needs two different, finite points");
  if (length_m > kMaxSegmentM) throw std::length_error("the line is too long");
  if (!(corridor_m > 0 && corridor_m < kMaxSegmentM)) throw std::invalid_argument("bad corridor");
  stations = resample(line, std::min(kSpacingM, length_m / 10));
  spacing_m = length_m / last();

  double extent_m = 0;
  for (const Point station : stations) extent_m = std::max(extent_m, norm(station - stations[0]));
  width_m = corridor_m * std::min(1.0, extent_m / kSmallM);
  short_m = std::min(kShortM * corridor_m / kCorridorM, extent_m / 5);
  visit_m = std::min(1.5 * width_m, 0.9 * extent_m);
  least_m = smoothed_lengths(stations, std::max(1, beyond(0, width_m)));

  const double heading_m = std::min(kHeadingM, extent_m / 2);
  start = {stations.front(), heading(std::views::all(stations), heading_m)};
  finish = {stations.back(), heading(std::views::reverse(stations), heading_m) * -1};
}

std::pair<double, double> Corridor::place_at(double along_m) const {
  const Point station = stations[beyond(0, along_m + spacing_m / 2)];
  if (!plane) return {station.x, station.y};
  const LonLat place = plane->to_lon_lat(station);
  return {place.lon, place.lat};
}

int Corridor::beyond(int station, double distance_m) const {
  return static_cast<int>(std::clamp<double>(station + distance_m / spacing_m, 0, last()));
}

std::optional<int> Corridor::first_near(Point p, int from, int to, double radius_m) const {
  const int direction = from <= to ? 1 : -1, count = std::abs(to - from);
  for (int k = 0; k <= count;) {
    const double excess_m = norm(p - stations[from + direction * k]) - radius_m;
    if (excess_m <= 0) return from + direction * k;
    // The line cannot come nearer faster than it runs, which does the work of a spatial index.
    k += 1 + static_cast<int>(std::min<double>(excess_m / spacing_m, count));
  }
  return std::nullopt;
}

}  // namespace trodden
