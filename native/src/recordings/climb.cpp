#include <algorithm>

#include "trodden/recordings.hpp"

namespace trodden::recordings {
namespace {

// Elevation (y) by distance (x).
using Profile = std::vector<Point>;

// A reading that is steeper than this from both of its neighbours, up and then down, is a spike.
constexpr double kSpikeGrade = 1;

// One reading for each place, less what the reading drifted while it stood there.
Profile profile_of(std::span<const double> along_m, std::span<const double> ele_m) {
  Profile profile;
  profile.reserve(along_m.size());
  for (size_t i = 0; i < along_m.size(); ++i) {
    if (!std::isfinite(ele_m[i])) continue;
    if (profile.empty() || along_m[i] > profile.back().x) profile.push_back({along_m[i], ele_m[i]});
  }
  for (size_t i = 1; i + 1 < profile.size(); ++i) {
    const Point in = profile[i] - profile[i - 1], out = profile[i + 1] - profile[i];
    if (in.y * out.y < 0 &&
        std::min(std::abs(in.y / in.x), std::abs(out.y / out.x)) > kSpikeGrade) {
      profile[i].y = std::abs(in.y) < std::abs(out.y) ? profile[i - 1].y : profile[i + 1].y;
    }
  }
  return profile;
}

// The area under a profile up to distances that never fall.
class Area {
 public:
  explicit Area(const Profile& profile) : profile_(profile) {}

  double up_to(double x) {
    for (; at_ + 2 < profile_.size() && profile_[at_ + 1].x <= x; ++at_) {
      passed_ += within(profile_[at_ + 1].x);
    }
    return passed_ + within(x);
  }

 private:
  double within(double x) const {
    const Point from = profile_[at_], step = profile_[at_ + 1] - from;
    return (x - from.x) * (from.y + step.y * (x - from.x) / (2 * step.x));
  }

  const Profile& profile_;
  size_t at_ = 0;
  double passed_ = 0;
};

// The window narrows towards the ends, which so keep their elevations.
std::vector<double> averaged(const Profile& profile, double window_m) {
  std::vector<double> means;
  means.reserve(profile.size());
  Area behind(profile), ahead(profile);
  for (const auto [x, y] : profile) {
    const double half_m = std::min({window_m / 2, x - profile.front().x, profile.back().x - x});
    const bool wide = half_m > 0.01;
    means.push_back(wide ? (ahead.up_to(x + half_m) - behind.up_to(x - half_m)) / (2 * half_m) : y);
  }
  return means;
}

}  // namespace

Profile smoothed_profile(std::span<const double> along_m, std::span<const double> ele_m,
                         const Parameters& p) {
  Profile profile = profile_of(along_m, ele_m);
  const auto heights_m = averaged(profile, p.climb_window_m);
  for (size_t i = 0; i < profile.size(); ++i) profile[i].y = heights_m[i];
  return profile;
}

Climb climb(std::span<const double> along_m, std::span<const double> ele_m, const Parameters& p) {
  const Profile profile = profile_of(along_m, ele_m);
  if (profile.size() < 2) return {0, 0};
  const std::vector<double> heights_m = averaged(profile, p.climb_window_m);
  double errors_m = 0;
  for (size_t i = 0; i < profile.size(); ++i) errors_m += std::abs(profile[i].y - heights_m[i]);
  const double rise_m = std::max(p.rise_m, p.rise_errors * errors_m / profile.size());
  // Each summit and each dip counts in full once the track has left it by more than the noise.
  Climb found{0, 0};
  double turn_m = heights_m[0], low_m = turn_m, high_m = turn_m;
  int heading = 0;
  const auto reach = [&](double height_m) {
    (height_m > turn_m ? found.ascent_m : found.descent_m) += std::abs(height_m - turn_m);
    turn_m = height_m;
  };
  for (const double height_m : heights_m) {
    low_m = std::min(low_m, height_m);
    high_m = std::max(high_m, height_m);
    const bool rises = heading <= 0 && height_m - low_m > rise_m;
    if (rises || (heading >= 0 && high_m - height_m > rise_m)) {
      if (heading != 0) reach(rises ? low_m : high_m);
      heading = rises ? 1 : -1;
      low_m = high_m = height_m;
    }
  }
  reach(heights_m.back());
  return found;
}

}  // namespace trodden::recordings
