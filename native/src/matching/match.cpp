#include "trodden/matching/match.hpp"

#include <algorithm>
#include <string>

#include "trodden/matching/noise.hpp"

namespace trodden::matching {
namespace {

// The end of the year 9999. Larger times are in some smaller unit.
constexpr double kLatestDateS = 253'402'300'799;

void check(const recordings::Fixes& recording) {
  for (size_t i = 0; i < recording.places.size(); ++i) {
    const auto [lon, lat] = recording.places[i];
    if (std::abs(lon) <= 180 && std::abs(lat) <= 90) continue;
    throw BadRecording("Fix " + std::to_string(i) + " is [" + std::to_string(lon) + ", " +
                       std::to_string(lat) +
                       "], which is not a longitude from -180 to 180 followed by a latitude from"
                       " -90 to 90.");
  }
  const auto is_date = [](double time_s) { return std::abs(time_s) < kLatestDateS; };
  if (!std::ranges::all_of(recording.time_s, is_date) ||
      !std::ranges::is_sorted(recording.time_s)) {
    throw BadRecording("The times must be finite seconds, not milliseconds, and must never fall.");
  }
}

}  // namespace

Match match(const Graph& graph, recordings::Fixes recording, Pace pace,
            const Parameters& parameters) {
  check(recording);
  // Planners and some exporters give every point the same time.
  const auto times = recording.time_s;
  if (times.size() > 1 && times.front() == times.back()) recording.time_s = {};

  const std::vector<Fix> fixes = usable_fixes(recording, pace, parameters);
  if (recording.time_s.empty()) pace.brisk_mps *= parameters.untimed_detours;
  const Model model{graph, parameters, pace, estimate_noise(graph, recording, fixes, parameters)};
  const std::vector<Anchor> anchors = choose_anchors(model, recording, fixes);
  const Path path = most_likely_path(model, anchors);
  return lay_out(model, recording, fixes, anchors, runs_of(model, path, fixes, anchors));
}

}  // namespace trodden::matching
