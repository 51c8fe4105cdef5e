// Places on the WGS84 ellipsoid, and the flat plane in metres on which the methods work.
#pragma once

#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace trodden {

// Degrees.
struct LonLat {
  double lon, lat;
};

// Metres east and north on a Plane.
struct Point {
  double x, y;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, double k) { return {a.x * k, a.y * k}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline double norm(Point a) { return std::sqrt(dot(a, a)); }

// Metres from the earth's centre. The trigonometry is paid once, whatever the number of planes.
struct Geocentric {
  double x, y, z;
};

Geocentric geocentric(LonLat place);
// From the cosine and the sine of each angle.
Geocentric geocentric(Point lon, Point lat);
// The inverse, for a point on the ground or close to it.
LonLat lon_lat(Geocentric place);

// The distance over the ground, good to a millimetre up to 10 km and to 0.01% up to 1,000 km.
double distance_m(Geocentric a, Geocentric b);

// The distance from each place to the next: one value fewer than there are places.
std::vector<double> steps_m(std::span<const LonLat> places);

// The start and the stop of a range that holds all the places within `radius_m` of the centre, and
// that may be empty. It takes no trigonometry for each place, and may reach somewhat further.
std::pair<size_t, size_t> range_near(std::span<const LonLat> places, LonLat centre,
                                     double radius_m);

// A stereographic projection about an origin. It has no seam at the antimeridian or the poles, and
// stretches lengths by 0.015% at 150 km from the origin and by 0.6% at 1,000 km.
class Plane {
 public:
  explicit Plane(LonLat origin);

  Point to_xy(Geocentric place) const;
  Point to_xy(LonLat place) const { return to_xy(geocentric(place)); }
  std::vector<Point> to_xy(std::span<const LonLat> places) const;

  LonLat to_lon_lat(Point point) const;
  std::vector<LonLat> to_lon_lat(std::span<const Point> points) const;

 private:
  Geocentric origin_, east_, north_, up_;
};

}  // namespace trodden
