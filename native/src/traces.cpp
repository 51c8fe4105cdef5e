#include "trodden/traces.hpp"

#include <stdexcept>

namespace trodden {
namespace {

// A kink is a turn of over 60 degrees between two short steps. A corner or a turnaround makes one
// or two, so this many within a few fixes of each other are a receiver's jitter.
constexpr double kShortStepM = 20;
constexpr size_t kJitterKinks = 3, kJitterReach = 4;
constexpr int kMaxSmoothingRounds = 24;

bool is_kink(Point before, Point after) {
  const double before2 = dot(before, before), after2 = dot(after, after),
               along = dot(before, after);
  return std::max(before2, after2) < kShortStepM * kShortStepM &&
         4 * along * std::abs(along) < before2 * after2;
}

// Smooths the fixes where they jitter, until they no longer do. The rest stay as they are.
void smooth_jitter(Line& fixes) {
  for (int round = 0; round < kMaxSmoothingRounds; ++round) {
    std::vector<size_t> kinks;
    for (size_t i = 1; i + 1 < fixes.size(); ++i) {
      if (is_kink(fixes[i] - fixes[i - 1], fixes[i + 1] - fixes[i])) kinks.push_back(i);
    }
    size_t next = 0;
    for (size_t k = 0; k + kJitterKinks <= kinks.size(); ++k) {
      const size_t last = kinks[k + kJitterKinks - 1];
      if (last - kinks[k] > 2 * kJitterReach) continue;
      for (size_t n = k; n < k + kJitterKinks; ++n) {
        const size_t i = kinks[n];
        if (i >= next) fixes[i] = between(fixes[i], between(fixes[i - 1], fixes[i + 1], 0.5), 0.67);
      }
      next = last + 1;
    }
    if (next == 0) return;
  }
}

struct Clusters {
  Line centres;
  std::vector<size_t> of_fix;
};

// The first and the last fix stay as they are, so that the pass keeps its extent.
Clusters clusters(LineView fixes, double radius_m) {
  Clusters found;
  found.centres.reserve(fixes.size());
  found.of_fix.reserve(fixes.size());
  double count = 0;
  for (size_t i = 0; i < fixes.size(); ++i) {
    if (i < 2 || i + 1 == fixes.size() || norm(fixes[i] - found.centres.back()) > radius_m) {
      found.centres.push_back(fixes[i]);
      count = 0;
    }
    found.centres.back() = between(found.centres.back(), fixes[i], 1 / ++count);
    found.of_fix.push_back(found.centres.size() - 1);
  }
  return found;
}

}  // namespace

EvenPass even_pass(LineView fixes, double step_m, double cut_first, double cut_last) {
  if (fixes.size() < 2) throw std::invalid_argument("a pass needs two fixes");
  Line cut(fixes.begin(), fixes.end());
  cut.front() = between(fixes[0], fixes[1], cut_first);
  cut.back() = between(fixes.back(), fixes[fixes.size() - 2], cut_last);
  smooth_jitter(cut);
  const auto [centres, of_fix] = clusters(cut, step_m);
  const std::vector<double> along = distances_along(centres);
  EvenPass pass{resample(centres, step_m), {}, {}};
  const double spacing_m = along.back() / static_cast<double>(pass.points.size() - 1);
  // Where the real fixes are: the first and the last lie beyond the cuts.
  std::vector<double> real = along;
  real.front() -= norm(cut.front() - fixes.front());
  real.back() += norm(cut.back() - fixes.back());
  pass.interpolation_m.reserve(pass.points.size());
  pass.fix_positions.reserve(of_fix.size());
  for (size_t k = 0, next = 1; k < pass.points.size(); ++k) {
    const double at = std::min(spacing_m * static_cast<double>(k), along.back());
    while (real[next] < at) ++next;
    const double a = at - real[next - 1], b = real[next] - at;
    pass.interpolation_m.push_back(a + b > 0 ? a * b / (a + b) : 0);
  }
  for (const size_t cluster : of_fix) {
    pass.fix_positions.push_back(spacing_m > 0 ? along[cluster] / spacing_m : 0);
  }
  return pass;
}

}  // namespace trodden
