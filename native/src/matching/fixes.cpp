#include "trodden/matching/fixes.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// The matcher has no use for stops and gaps that are finer than this, and finding them takes as
// long for each fix as all the rest. So they are sought among fixes that are so far apart.
constexpr double kSampleS = 6, kSampleM = 20;

std::vector<Fix> unrolled(const recordings::Fixes& recording, std::span<const int64_t> real,
                          Pace pace) {
  std::vector<Fix> fixes;
  fixes.reserve(real.size());
  Frame frame = Frame::at(recording.places[real[0]]);
  Fix fix{};
  for (const int64_t index : real) {
    const LonLat place = recording.places[index];
    const Point step = frame.xy(place);
    frame = frame.moved_to(place);
    // Most receivers give a fix a second. A longer step than that allows took longer.
    const double time_s = recording.time_s.empty()
                              ? fix.time_s + std::max(1.0, norm(step) / pace.brisk_mps)
                              : recording.time_s[index];
    fix = {fix.xy + step, time_s, static_cast<uint32_t>(index), Movement::kMoved};
    fixes.push_back(fix);
  }
  return fixes;
}

// Some of the fixes, among them those on both sides of each silence and each pause.
struct Sample {
  std::vector<size_t> fixes;
  std::vector<LonLat> places;
  std::vector<double> time_s, accuracy_m;
  std::vector<int64_t> pauses;
};

Sample sample_of(const recordings::Fixes& recording, std::span<const Fix> fixes) {
  Sample sample;
  const size_t likely = std::min(fixes.size(), 64 + fixes.size() / 4);
  sample.fixes.reserve(likely);
  sample.places.reserve(likely);
  sample.time_s.reserve(likely);
  auto pause = recording.pauses.begin();
  const auto resumes_at = [&](size_t i) {
    return pause != recording.pauses.end() && *pause <= fixes[i].index;
  };
  for (size_t i = 0; i < fixes.size(); ++i) {
    const bool resumes = resumes_at(i);
    while (resumes_at(i)) ++pause;
    if (i > 0 && i + 1 < fixes.size() && !resumes && !resumes_at(i + 1)) {
      const Fix& last = fixes[sample.fixes.back()];
      const Point moved = fixes[i + 1].xy - last.xy;
      const bool can_wait =
          fixes[i + 1].time_s - last.time_s <= kSampleS && dot(moved, moved) < kSampleM * kSampleM;
      if (can_wait) continue;
    }
    if (resumes && i > 0) sample.pauses.push_back(sample.fixes.size());
    const uint32_t index = fixes[i].index;
    sample.fixes.push_back(i);
    sample.places.push_back(recording.places[index]);
    if (!recording.time_s.empty()) sample.time_s.push_back(recording.time_s[index]);
    if (!recording.accuracy_m.empty()) sample.accuracy_m.push_back(recording.accuracy_m[index]);
  }
  return sample;
}

Movement movement_of(uint8_t step) {
  if (step == recordings::moving) return Movement::kMoved;
  return step == recordings::still ? Movement::kStood : Movement::kUnseen;
}

}  // namespace

std::vector<Fix> usable_fixes(const recordings::Fixes& recording, Pace pace,
                              const Parameters& parameters) {
  // This drift is presumed of every stay, and takes in the wander that would be measured.
  const recordings::Parameters shared{.top_mps = pace.top_mps,
                                      .drift_mps = parameters.stay_drift_mps,
                                      .max_drift_m = parameters.stay_drift_m,
                                      .stay_s = parameters.stay_s,
                                      .max_wander_m = 0,
                                      .gap_steps = parameters.gap_steps};
  std::vector<Fix> fixes = unrolled(recording, recordings::real_fixes(recording, shared), pace);
  const Sample sample = sample_of(recording, fixes);
  const recordings::Motion motion = recordings::steps_of(
      {sample.places, sample.time_s, sample.accuracy_m, sample.pauses}, shared);
  for (size_t step = 0; step < motion.steps.size(); ++step) {
    const size_t from = sample.fixes[motion.kept[step]], to = sample.fixes[motion.kept[step + 1]];
    for (size_t i = from + 1; i <= to; ++i) fixes[i].before = movement_of(motion.steps[step]);
  }
  // Two fixes show no wandering about a centre, so each keeps its own place.
  const auto has_stood = [&](size_t i) {
    return i < fixes.size() && fixes[i].before == Movement::kStood;
  };
  for (size_t i = 1; i < fixes.size(); ++i) {
    if (has_stood(i) && !has_stood(i - 1) && !has_stood(i + 1)) fixes[i].before = Movement::kMoved;
  }
  return fixes;
}

}  // namespace trodden::matching
