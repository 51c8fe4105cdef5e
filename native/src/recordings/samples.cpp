#include "samples.hpp"

#include <numbers>

namespace trodden::recordings {
namespace {

constexpr double kRadians = std::numbers::pi / 180;

// The sine and cosine of an angle that changes slowly, by series about the last exact ones. That
// is as accurate as the library's functions, which would take most of the time of `real_fixes`.
class Angle {
 public:
  Point at(double degrees) {
    if (!(std::abs(degrees - anchor_) < 0.1)) {
      anchor_ = degrees;
      exact_ = {std::cos(degrees * kRadians), std::sin(degrees * kRadians)};
    }
    const double turn = (degrees - anchor_) * kRadians, square = turn * turn;
    const double sin = turn * (1 - square * (1.0 / 6));
    const double cos = 1 - square * (0.5 - square * (1.0 / 24));
    return {exact_.x * cos - exact_.y * sin, exact_.y * cos + exact_.x * sin};
  }

 private:
  double anchor_ = NAN;
  Point exact_{};
};

}  // namespace

Samples samples_of(const Fixes& fixes) {
  // A writer that begins a new segment at most fixes does not mean pauses by them.
  const bool has_pauses = 2 * fixes.pauses.size() < fixes.places.size();
  Samples samples;
  samples.reserve(fixes.places.size());
  Angle lon, lat;
  int64_t part = 0;
  for (int64_t i = 0; i < std::ssize(fixes.places); ++i) {
    while (has_pauses && part < std::ssize(fixes.pauses) && fixes.pauses[part] <= i) ++part;
    const double stated_m = fixes.accuracy_m.empty() ? 0 : fixes.accuracy_m[i];
    samples.push_back({geocentric(lon.at(fixes.places[i].lon), lat.at(fixes.places[i].lat)),
                       fixes.time_s.empty() ? i : fixes.time_s[i],
                       stated_m > 0 && std::isfinite(stated_m) ? stated_m : 0, i, part});
  }
  return samples;
}

}  // namespace trodden::recordings
