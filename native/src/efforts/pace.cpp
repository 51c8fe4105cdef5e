// Speeds are taken over three blocks of time in a row, and the slowest counts. A jump in position,
// or one away and one back, speeds up two blocks at most.
#include <algorithm>

#include "gates.hpp"

namespace trodden {
namespace {

using efforts::Pairing;

// By how much a receiver's drift may shorten a pass.
constexpr double kDriftM = 10;
constexpr double kAccelerationBlockS = 4;

Point point_at(const Pairing& pairing, double position) {
  const int i = static_cast<int>(position);
  return between(pairing.point(i), pairing.point(std::min(i + 1, pairing.size() - 1)),
                 position - i);
}

// The straight-line speed in each whole block of the pass. Blocks within one long step are alike,
// so a pause of any length gives only a few.
std::vector<double> block_speeds(const Pairing& pairing, const Pass& pass, double block_s) {
  std::vector<double> speeds;
  int fix = static_cast<int>(pairing.track.position_at(pass.start_time_s)), alike = 0;
  const auto point_when = [&](double time_s) {
    for (; fix + 2 < pairing.size() && pairing.time_s(fix + 1) <= time_s; alike = 0) ++fix;
    const double step_s = pairing.time_s(fix + 1) - pairing.time_s(fix);
    return point_at(
        pairing, fix + (step_s > 0 ? std::min(1.0, (time_s - pairing.time_s(fix)) / step_s) : 1));
  };
  double time_s = pass.start_time_s;
  if (time_s + block_s > pass.end_time_s || fix + 1 >= pairing.size()) return speeds;
  for (Point from = point_when(time_s); time_s + block_s <= pass.end_time_s;) {
    const Point to = point_when(time_s += block_s);
    speeds.push_back(norm(to - from) / block_s);
    from = ++alike > 4 ? point_when(time_s = pairing.time_s(fix + 1)) : to;
    if (time_s >= pass.end_time_s || time_s + block_s == time_s) break;
  }
  return speeds;
}

double sustained_mps(const Pairing& pairing, const Pass& pass, double duration_s) {
  const std::vector<double> v = block_speeds(pairing, pass, duration_s / 3);
  double top = 0;
  for (size_t i = 2; i < v.size(); ++i) top = std::max(top, std::min({v[i - 2], v[i - 1], v[i]}));
  return top;
}

// The speed must rise twice in a row and then stay up, which it does not when a receiver catches
// up.
double acceleration_mps2(const Pairing& pairing, const Pass& pass) {
  const std::vector<double> v = block_speeds(pairing, pass, kAccelerationBlockS);
  double top = 0;
  for (size_t i = 0; i + 4 < v.size(); ++i) {
    const double held = std::min({v[i + 2], v[i + 3], v[i + 4]});
    const double least_rise = std::min(v[i + 1] - v[i], held - v[i + 1]);
    top = std::max(top, std::min((held - v[i]) / 2, 1.5 * least_rise));
  }
  return top / kAccelerationBlockS;
}

}  // namespace

Pace pace_of(const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             std::span<const double> durations_s) {
  const Pairing pairing{corridor, track};
  const double elapsed_s = pass.end_time_s - pass.start_time_s;
  const double least_m = pass.progress * corridor.least_m.back() - kDriftM;
  Pace pace{elapsed_s > 0 ? least_m / elapsed_s : INFINITY, {}, acceleration_mps2(pairing, pass)};
  for (const double duration_s : durations_s) {
    pace.sustained_mps.push_back(sustained_mps(pairing, pass, duration_s));
  }
  return pace;
}

}  // namespace trodden
