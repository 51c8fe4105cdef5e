// Speeds are taken over three blocks of fixes in a row, and the slowest counts. A jump in position,
// or one away and one back, speeds up two blocks at most.
#include <algorithm>

#include "gates.hpp"

namespace trodden {
namespace {

using efforts::Pairing;

// By how much a receiver's drift may shorten a pass.
constexpr double kDriftM = 10;
// How wrong the fixes on either side of a gap may be, together.
constexpr double kGapErrorM = 150;
constexpr double kAccelerationBlockS = 4;

struct Block {
  double speed_mps;  // In a straight line.
  double middle_s;
};

// The fixes from `first` to `last`, in blocks that last at least `block_s`.
std::vector<Block> blocks_of(const Pairing& pairing, int first, int last, double block_s) {
  std::vector<Block> blocks;
  for (int from = first, to = first + 1; to <= last; ++to) {
    const double duration_s = pairing.time_s(to) - pairing.time_s(from);
    if (duration_s < block_s) continue;
    blocks.push_back({norm(pairing.point(to) - pairing.point(from)) / duration_s,
                      pairing.time_s(from) + duration_s / 2});
    from = to;
  }
  return blocks;
}

double held_mps(std::span<const Block> blocks, size_t first) {
  return std::ranges::min(blocks.subspan(first, 3), {}, &Block::speed_mps).speed_mps;
}

double sustained_mps(const Pairing& pairing, int first, int last, double duration_s) {
  double top = 0;
  if (pairing.time_s(last) - pairing.time_s(first) < duration_s) return top;
  const std::vector<Block> blocks = blocks_of(pairing, first, last, duration_s / 3);
  for (size_t i = 0; i + 2 < blocks.size(); ++i) top = std::max(top, held_mps(blocks, i));
  // A lift taken with the recording paused is a single step.
  for (int i = first; i < last; ++i) {
    const double step_s = pairing.time_s(i + 1) - pairing.time_s(i);
    if (step_s < duration_s) continue;
    top = std::max(top, (norm(pairing.point(i + 1) - pairing.point(i)) - kGapErrorM) / step_s);
  }
  return top;
}

// The speed must rise twice in a row and then stay up, which it does not as a receiver catches up.
double acceleration_mps2(const Pairing& pairing, int first, int last) {
  const std::vector<Block> blocks = blocks_of(pairing, first, last, kAccelerationBlockS);
  double top = 0;
  for (size_t i = 0; i + 4 < blocks.size(); ++i) {
    const double early_mps = blocks[i + 1].speed_mps - blocks[i].speed_mps;
    const double late_mps = held_mps(blocks, i + 2) - blocks[i + 1].speed_mps;
    const double rise_mps = std::min(early_mps + late_mps, 3 * std::min(early_mps, late_mps));
    top = std::max(top, rise_mps / (blocks[i + 2].middle_s - blocks[i].middle_s));
  }
  return top;
}

}  // namespace

Pace pace_of(const Corridor& corridor, const PreparedTrack& track, const Pass& pass,
             std::span<const double> durations_s) {
  const Pairing pairing{corridor, track};
  const auto [first, last] = track.fixes_spanning(pass.start, pass.end);
  const double elapsed_s = pass.end_time_s - pass.start_time_s;
  const double least_m = pass.progress * corridor.least_m.back() - kDriftM;
  Pace pace{.mean_mps = elapsed_s > 0 ? least_m / elapsed_s : INFINITY,
            .sustained_mps = {},
            .acceleration_mps2 = 0};
  // A burst is barely longer than the blocks that measure it, so it matters where they begin.
  for (int phase = 0; phase < kAccelerationBlockS; ++phase) {
    pace.acceleration_mps2 =
        std::max(pace.acceleration_mps2, acceleration_mps2(pairing, first + phase, last));
  }
  for (const double duration_s : durations_s) {
    pace.sustained_mps.push_back(sustained_mps(pairing, first, last, duration_s));
  }
  return pace;
}

}  // namespace trodden
