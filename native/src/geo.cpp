#include "trodden/geo.hpp"

#include <algorithm>
#include <numbers>

namespace trodden {
namespace {

constexpr double kRadians = std::numbers::pi / 180;
constexpr double kEquatorRadiusM = 6378137.0;
constexpr double kEccentricity2 = 6.69437999014e-3;
constexpr double kMeanDiameterM = 2 * 6371008.8;
// No degree of latitude is shorter than this.
constexpr double kLeastDegreeM = 110'500;
// A plane is projected from a point this far below its origin. It lies just outside the ellipsoid,
// so that no place on the ground divides by zero.
constexpr double kEyeDepthM = 2 * kEquatorRadiusM + 1000;

Geocentric operator+(Geocentric a, Geocentric b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Geocentric operator-(Geocentric a, Geocentric b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
Geocentric operator*(Geocentric a, double k) { return {a.x * k, a.y * k, a.z * k}; }
double dot(Geocentric a, Geocentric b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// The dot product in the space where the ellipsoid is a sphere.
double round_dot(Geocentric a, Geocentric b) {
  return a.x * b.x + a.y * b.y + a.z * b.z / (1 - kEccentricity2);
}

}  // namespace

Geocentric geocentric(LonLat place) {
  const double lon = place.lon * kRadians, lat = place.lat * kRadians;
  return geocentric({std::cos(lon), std::sin(lon)}, {std::cos(lat), std::sin(lat)});
}

Geocentric geocentric(Point lon, Point lat) {
  const double radius = kEquatorRadiusM / std::sqrt(1 - kEccentricity2 * lat.y * lat.y);
  return {radius * lat.x * lon.x, radius * lat.x * lon.y, radius * (1 - kEccentricity2) * lat.y};
}

LonLat lon_lat(Geocentric place) {
  const double from_axis = std::sqrt(place.x * place.x + place.y * place.y);
  return {std::atan2(place.y, place.x) / kRadians,
          std::atan2(place.z, (1 - kEccentricity2) * from_axis) / kRadians};
}

double distance_m(Geocentric a, Geocentric b) {
  const double chord = std::sqrt(dot(a - b, a - b));
  return chord < 1000 ? chord : kMeanDiameterM * std::asin(std::min(1.0, chord / kMeanDiameterM));
}

std::vector<double> steps_m(std::span<const LonLat> places) {
  if (places.empty()) return {};
  std::vector<double> steps(places.size() - 1);
  Geocentric from = geocentric(places[0]);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Geocentric to = geocentric(places[i + 1]);
    steps[i] = distance_m(from, to);
    from = to;
  }
  return steps;
}

std::pair<size_t, size_t> range_near(std::span<const LonLat> places, LonLat centre,
                                     double radius_m) {
  const double lat_reach = radius_m / kLeastDegreeM;
  const double lon_reach =
      lat_reach / std::cos(std::min(std::abs(centre.lat) + lat_reach, 90.0) * kRadians);
  const auto is_near = [&](LonLat place) {
    const double east = std::abs(place.lon - centre.lon);
    return std::abs(place.lat - centre.lat) <= lat_reach && std::min(east, 360 - east) <= lon_reach;
  };
  size_t start = 0, stop = places.size();
  while (start < stop && !is_near(places[start])) ++start;
  while (start < stop && !is_near(places[stop - 1])) --stop;
  return {start, stop};
}

Plane::Plane(LonLat origin) : origin_(geocentric(origin)) {
  const double lon = origin.lon * kRadians, lat = origin.lat * kRadians;
  east_ = {-std::sin(lon), std::cos(lon), 0};
  north_ = {-std::sin(lat) * std::cos(lon), -std::sin(lat) * std::sin(lon), std::cos(lat)};
  up_ = {std::cos(lat) * std::cos(lon), std::cos(lat) * std::sin(lon), std::sin(lat)};
}

Point Plane::to_xy(Geocentric place) const {
  const Geocentric offset = place - origin_;
  const double scale = kEyeDepthM / (kEyeDepthM + dot(offset, up_));
  return {dot(offset, east_) * scale, dot(offset, north_) * scale};
}

std::vector<Point> Plane::to_xy(std::span<const LonLat> places) const {
  std::vector<Point> points(places.size());
  std::ranges::transform(places, points.begin(), [&](LonLat place) { return to_xy(place); });
  return points;
}

LonLat Plane::to_lon_lat(Point point) const {
  // Where the ray from the eye to the point leaves the ellipsoid.
  const Geocentric eye = origin_ - up_ * kEyeDepthM;
  const Geocentric ray = east_ * point.x + north_ * point.y + up_ * kEyeDepthM;
  const double a = round_dot(ray, ray), b = round_dot(eye, ray);
  const double c = round_dot(eye, eye) - kEquatorRadiusM * kEquatorRadiusM;
  return lon_lat(eye + ray * ((std::sqrt(std::max(0.0, b * b - a * c)) - b) / a));
}

std::vector<LonLat> Plane::to_lon_lat(std::span<const Point> points) const {
  std::vector<LonLat> places(points.size());
  std::ranges::transform(points, places.begin(), [&](Point point) { return to_lon_lat(point); });
  return places;
}

}  // namespace trodden
