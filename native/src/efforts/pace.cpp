// Each measure is taken over three blocks of fixes in a row, and the least counts. A jump in
// position or elevation, or one away and one back, raises two blocks at most.
#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "steps.hpp"

namespace trodden {
namespace {

using efforts::Pairing;

struct Block {
  double speed_mps;  // In a straight line.
  double climb_mps;  // NaN where an elevation is not known.
  double middle_s;
};

// The fixes of a pass.
class Stretch {
 public:
  Stretch(const Pairing& pairing, const Pass& pass, std::span<const double> ele_m)
      : pairing_(pairing), ele_m_(ele_m) {
    std::tie(first_, last_) = pairing.track.fixes_spanning(pass.start, pass.end);
  }

  double duration_s() const { return pairing_.time_s(last_) - pairing_.time_s(first_); }

  // Blocks that last at least `block_s`, after leaving out so many fixes.
  std::vector<Block> blocks(double block_s, int skipped = 0) const {
    std::vector<Block> found;
    found.reserve(std::min<double>(last_ - first_, duration_s() / block_s + 1));
    for (int from = first_ + skipped, to = from + 1; to <= last_; ++to) {
      if (pairing_.time_s(to) - pairing_.time_s(from) < block_s) continue;
      found.push_back(block(from, to));
      from = to;
    }
    return found;
  }

  // A lift taken with the recording paused is a single step. The top speed of those that last so
  // long, allowing for poor fixes on either side.
  double top_step_mps(double least_s) const {
    double top = 0;
    for (int i = first_; i < last_; ++i) {
      const double took_s = pairing_.time_s(i + 1) - pairing_.time_s(i);
      if (took_s < least_s) continue;
      top = std::max(top,
                     block(i, i + 1).speed_mps - pairing_.corridor.parameters.gap_error_m / took_s);
    }
    return top;
  }

  // The rise at the median rate of its thirds. It is NaN if the elevations are not known, or never
  // change, which is a device's stand-in for having none.
  double rise_m() const {
    const auto third = [&](int k) { return elevation_m(first_ + (last_ - first_) * k / 3); };
    double rises_m[] = {third(1) - third(0), third(2) - third(1), third(3) - third(2)};
    if (std::isnan(rises_m[0] + rises_m[2]) || std::ranges::count(rises_m, 0.0) == 3) return NAN;
    std::ranges::sort(rises_m);
    return std::min(3 * rises_m[1], third(3) - third(0));
  }

 private:
  double elevation_m(int i) const {
    return ele_m_.empty() ? NAN : ele_m_[pairing_.track.fixes()[i].index];
  }

  Block block(int from, int to) const {
    const auto& fixes = pairing_.track.fixes();
    const double took_s = fixes[to].time_s - fixes[from].time_s;
    return {distance_m(fixes[from].place, fixes[to].place) / took_s,
            (elevation_m(to) - elevation_m(from)) / took_s, fixes[from].time_s + took_s / 2};
  }

  const Pairing& pairing_;
  std::span<const double> ele_m_;
  int first_, last_;
};

double held(std::span<const Block> blocks, size_t first, auto measure) {
  return std::min({measure(blocks[first]), measure(blocks[first + 1]), measure(blocks[first + 2])});
}

double top_held(std::span<const Block> blocks, auto measure) {
  double top = 0;
  for (size_t i = 0; i + 2 < blocks.size(); ++i) top = std::max(top, held(blocks, i, measure));
  return top;
}

double speed_of(const Block& block) { return block.speed_mps; }

// The speed must rise twice in a row and then stay up, which it does not as a receiver catches up.
double top_acceleration_mps2(std::span<const Block> blocks) {
  double top = 0;
  for (size_t i = 0; i + 4 < blocks.size(); ++i) {
    const double early_mps = blocks[i + 1].speed_mps - blocks[i].speed_mps;
    const double late_mps = held(blocks, i + 2, speed_of) - blocks[i + 1].speed_mps;
    const double rise_mps = std::min(early_mps + late_mps, 3 * std::min(early_mps, late_mps));
    top = std::max(top, rise_mps / (blocks[i + 2].middle_s - blocks[i].middle_s));
  }
  return top;
}

}  // namespace

Pace pace_of(const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             std::span<const double> ele_m, const Demand& demand,
             std::span<const double> durations_s) {
  if (!ele_m.empty() && !track.fixes().empty() && std::ssize(ele_m) <= track.fixes().back().index) {
    throw std::invalid_argument("one elevation for each fix");
  }
  const EffortParameters& given = corridor.parameters;
  const Pairing pairing(corridor, track);
  const Stretch stretch(pairing, pass, ele_m);
  const double elapsed_s = pass.end_time_s - pass.start_time_s;
  const double least_m = pass.progress * corridor.course_m.back() - given.drift_m;
  Pace pace{.mean_mps = elapsed_s > 0 ? least_m / elapsed_s : INFINITY, .rise_m = stretch.rise_m()};
  // A burst is barely longer than the blocks that measure it, so it matters where they begin.
  for (int skipped = 0; skipped < given.acceleration_block_s; ++skipped) {
    pace.acceleration_mps2 =
        std::max(pace.acceleration_mps2,
                 top_acceleration_mps2(stretch.blocks(given.acceleration_block_s, skipped)));
  }
  const auto demand_of = [&](const Block& block) {
    const bool known = !std::isnan(pace.rise_m + block.climb_mps);
    return known ? demand.of(block.speed_mps, block.climb_mps) : 0;
  };
  for (const double duration_s : durations_s) {
    if (duration_s > stretch.duration_s()) break;
    const std::vector<Block> blocks = stretch.blocks(duration_s / 3);
    pace.sustained_mps.push_back(
        std::max(top_held(blocks, speed_of), stretch.top_step_mps(duration_s)));
    pace.sustained_demand.push_back(top_held(blocks, demand_of));
  }
  return pace;
}

}  // namespace trodden
