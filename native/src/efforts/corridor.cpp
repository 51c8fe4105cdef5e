#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "trodden/efforts.hpp"

namespace trodden {
namespace {

// The unit vector from the first of the points to where the line first gets `far_m` from it.
Point heading(auto first, auto end, double far_m) {
  for (auto to = first + 1; to != end; ++to) {
    const double before_m = norm(to[-1] - *first), after_m = norm(*to - *first);
    if (after_m < far_m) continue;
    const Point away = between(to[-1], *to, (far_m - before_m) / (after_m - before_m)) - *first;
    if (norm(away) > 0) return away * (1 / norm(away));
  }
  return {1, 0};
}

// The window shrinks towards the ends, which so stay where they are.
Line moving_average(const Line& line, int radius) {
  const int count = static_cast<int>(line.size());
  Line sums(count + 1), averaged(count);
  for (int k = 0; k < count; ++k) sums[k + 1] = sums[k] + line[k];
  for (int k = 0; k < count; ++k) {
    const int side = std::min({radius, k, count - 1 - k});
    averaged[k] = (sums[k + side + 1] - sums[k - side]) * (1.0 / (2 * side + 1));
  }
  return averaged;
}

// The length up to each point, of a line that ignores movements within `band_m` of where it is.
std::vector<double> dead_band_lengths(const Line& line, double band_m) {
  std::vector<double> lengths_m(line.size());
  Point held = line[0];
  double moved_m = 0;
  for (size_t k = 1; k < line.size(); ++k) {
    const double away_m = norm(line[k] - held);
    lengths_m[k] = std::max(lengths_m[k - 1], moved_m + away_m);
    if (away_m <= band_m) continue;
    held = between(line[k], held, band_m / away_m);
    moved_m += away_m - band_m;
  }
  return lengths_m;
}

}  // namespace

Corridor::Corridor(std::span<const LonLat> line, const EffortParameters& parameters)
    : parameters(parameters) {
  if (!line.empty()) plane.emplace(line[line.size() / 2]);
  lay_out(plane ? plane->to_xy(line) : Line());
}

Corridor::Corridor(LineView line, const EffortParameters& parameters) : parameters(parameters) {
  lay_out(line);
}

void Corridor::lay_out(LineView line) {
  const EffortParameters &given = parameters, usual;
  const double length_m = line.empty() ? 0 : distances_along(line).back();
  if (!(length_m > 0)) throw std::invalid_argument("the line needs two different, finite points");
  if (length_m > kMaxSegmentM) throw std::length_error("the line is too long");
  if (!(given.corridor_m >= 1 && given.corridor_m < kMaxSegmentM)) {
    throw std::invalid_argument("bad corridor");
  }
  double extent_m = 0;
  for (const Point point : line) extent_m = std::max(extent_m, norm(point - line[0]));

  const double scale = given.corridor_m / usual.corridor_m;
  width_m = std::min(given.corridor_m,
                     std::max(given.corridor_m, usual.corridor_m) * extent_m / given.small_line_m);
  short_m = std::min(given.max_short_m * scale, extent_m / 5);
  detour_m = given.max_detour_m * std::min(1.0, scale);
  visit_m = std::min(1.5 * std::max(width_m, usual.corridor_m), 0.9 * extent_m);

  // A wider corridor gets no coarser, and a knot of a line gets no more stations than it has room
  // for in memory.
  const double wanted_m = given.spacing_widths * std::min(width_m, usual.corridor_m);
  stations = resample(line, std::max(wanted_m, length_m / kMaxSegmentM));
  spacing_m = length_m / last();
  smooth_course();

  if (norm(line.back() - line.front()) <= width_m) {
    for (int k = 0; k < last(); ++k) {
      loop_m2 += cross(stations[k] - line[0], stations[k + 1] - line[0]) / 2;
    }
    const double circle_m2 = length_m * length_m / (4 * std::numbers::pi);
    if (std::abs(loop_m2) < given.min_roundness * circle_m2) loop_m2 = 0;
  }

  const double heading_m = std::min(given.gate_heading_m, extent_m / 2);
  start = {line.front(), heading(line.begin(), line.end(), heading_m), 0, 1};
  finish = {line.back(), heading(line.rbegin(), line.rend(), heading_m) * -1, last(), -1};
}

void Corridor::smooth_course() {
  const int radius = static_cast<int>(parameters.smoothing_stations);
  const Line smooth = moving_average(moving_average(stations, radius), radius);
  course_m = dead_band_lengths(smooth, parameters.dead_band_widths * width_m);
  course.resize(smooth.size());
  for (int k = 0; k <= last(); ++k) {
    const int before = std::max(k - 1, 0), after = std::min(k + 1, last());
    course[k] = (smooth[after] - smooth[before]) * (1 / ((after - before) * spacing_m));
  }
}

Corridor Corridor::reversed() const {
  Corridor other = *this;
  std::ranges::reverse(other.stations);
  other.smooth_course();
  other.loop_m2 = -loop_m2;
  other.start = {finish.centre, finish.ahead * -1, 0, 1};
  other.finish = {start.centre, start.ahead * -1, last(), -1};
  return other;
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

std::optional<int> Corridor::near_around(Point p, int station, double radius_m) const {
  const auto behind =
      first_near(p, station, beyond(station, -parameters.max_double_back_m), radius_m);
  return behind ? behind : first_near(p, station, beyond(station, detour_m), radius_m);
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
