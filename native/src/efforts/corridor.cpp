#include <algorithm>
#include <stdexcept>

#include "trodden/efforts.hpp"

namespace trodden {
namespace {

// Close enough that the circles about the stations make a corridor with straight sides.
constexpr double kSpacingM = 5;
// How wrong a segment's own line may be, in the usual corridor.
constexpr double kLineErrorM = 25;
constexpr double kUsualLineErrorM = 15;
// Receivers take a while to find themselves, and people stop the clock on sight of the finish.
constexpr double kShortM = 25;
// A line that stays within this distance of its start gets a narrower corridor, in proportion.
constexpr double kSmallM = 60;
// A stretch this many times as long as its chord comes back to where it began.
constexpr double kLoopWinding = 2.5;
// A gate stands square to this much of the line: more than jitter, and less than a bend.
constexpr double kHeadingM = 15;

// The unit vector from the first of the stations to the first one that is far enough from it.
Point heading(auto first, auto end, double far_m) {
  for (auto station = first; station != end; ++station) {
    const double distance_m = norm(*station - *first);
    if (distance_m >= far_m && distance_m > 0) return (*station - *first) * (1 / distance_m);
  }
  return {1, 0};
}

// How far a point on a rope has been dragged at each station, plus the rope that is out.
std::vector<double> towed_lengths(const Line& stations, double rope_m) {
  std::vector<double> lengths{0};
  Point towed = stations[0];
  double dragged_m = 0;
  for (const Point station : LineView(stations).subspan(1)) {
    dragged_m += tow(towed, station, rope_m);
    lengths.push_back(std::max(lengths.back(), dragged_m + norm(station - towed)));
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
  least_m = towed_lengths(stations, width_m * kLineErrorM / kCorridorM);
  likely_m = towed_lengths(stations, width_m * kUsualLineErrorM / kCorridorM).back();

  const double heading_m = std::min(kHeadingM, extent_m / 2);
  start = {stations.front(), heading(stations.begin(), stations.end(), heading_m), 0};
  finish = {stations.back(), heading(stations.rbegin(), stations.rend(), heading_m) * -1, last()};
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

int Corridor::nearest(Point p, int first, int last) const {
  const auto nearer = [&](Point a, Point b) { return norm(p - a) < norm(p - b); };
  const auto begin = stations.begin();
  return static_cast<int>(std::min_element(begin + first, begin + last + 1, nearer) - begin);
}

bool Corridor::loops_between(int first, int last) const {
  const double along_m = (last - first) * spacing_m;
  return along_m > length_m() / 2 &&
         along_m > kLoopWinding * norm(stations[last] - stations[first]);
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
