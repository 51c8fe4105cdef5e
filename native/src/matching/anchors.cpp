#include "trodden/matching/anchors.hpp"

#include <algorithm>

namespace trodden::matching {
namespace {

// A noisy step's speed is that of the steps around it, over this many times its noise, or so many
// steps on each side.
constexpr double kSpeedWindowNoises = 16;
constexpr size_t kSpeedWindowSteps = 12;

double square(double value) { return value * value; }

// Picks the anchors, and says where each is.
class Picker {
 public:
  Picker(const Model& model, const recordings::Fixes& recording, std::span<const Fix> fixes)
      : parameters_(model.parameters),
        noise_(model.noise),
        recording_(recording),
        fixes_(fixes),
        spacing_m_(std::max(parameters_.spacing_m, parameters_.spacing_noises * noise_.total_m())),
        receiver_m_(noise_.receiver_m()) {}

  std::vector<Anchor> anchors() const {
    std::vector<Anchor> anchors;
    anchors.reserve(std::min(fixes_.size(), 64 + fixes_.size() / 8));
    Frame frame = Frame::at(recording_.places[fixes_[0].index]);
    for (size_t i = 0; i < fixes_.size(); i = next_after(anchors.back().last_fix)) {
      frame = anchors.emplace_back(anchor_at(i, frame)).frame;
    }
    return anchors;
  }

 private:
  bool is_moving_on(size_t i) const {
    return i + 1 < fixes_.size() && fixes_[i + 1].before == Movement::kMoved;
  }

  // The speed around a fix, over long enough for the noise not to matter much.
  double speed_at(size_t i) const {
    const auto reach = static_cast<size_t>(1 + 2 * receiver_m_);
    const Fix& a = fixes_[i - std::min(i, reach)];
    const Fix& b = fixes_[std::min(i + reach, fixes_.size() - 1)];
    return std::max(norm(b.xy - a.xy) / std::max(b.time_s - a.time_s, 1e-3), 1e-3);
  }

  // The fix after `last` that is far enough on, or that a stop or a gap begins or ends at. With
  // noise, the speed decides sooner than the fix's own distance, which would pick fixes for their
  // errors.
  size_t next_after(size_t last) const {
    if (!is_moving_on(last)) return last + 1;
    const double speed_mps = speed_at(last);
    const double wait_s =
        std::clamp(spacing_m_ / speed_mps, parameters_.spacing_s, parameters_.longest_wait_s);
    const double far_m = std::max(spacing_m_, speed_mps * parameters_.spacing_s) + 2 * receiver_m_;
    size_t i = last + 1;
    for (; is_moving_on(i); ++i) {
      const Point moved = fixes_[i].xy - fixes_[last].xy;
      if (fixes_[i].time_s - fixes_[last].time_s >= wait_s) break;
      if (fixes_[i + 1].time_s - fixes_[i].time_s > 2 * wait_s) break;
      if (dot(moved, moved) > far_m * far_m) break;
    }
    return i;
  }

  // How many fixes on each side of fix i to average with it: enough to make the scatter small, but
  // over no more than the spacing.
  size_t averaging_reach(size_t i) const {
    const double wanted = noise_.scatter_m2 / square(parameters_.least_scatter_m);
    const size_t most = std::min({i, fixes_.size() - 1 - i, static_cast<size_t>(wanted)});
    if (most == 0) return 0;
    const double span_s = std::min(spacing_m_ / speed_at(i), parameters_.longest_wait_s);
    size_t reach = 0;
    while (reach < most && fixes_[i + reach + 1].time_s - fixes_[i - reach - 1].time_s <= span_s) {
      ++reach;
    }
    return reach;
  }

  Anchor anchor_at(size_t i, const Frame& nearby) const {
    size_t last = i;
    while (last + 1 < fixes_.size() && fixes_[last + 1].before == Movement::kStood) ++last;
    const size_t reach = last > i ? 0 : averaging_reach(i), count = last - i + 2 * reach + 1;
    Point shift{0, 0};
    for (const Fix& fix : fixes_.subspan(i - reach, count)) shift = shift + (fix.xy - fixes_[i].xy);
    shift = shift * (1.0 / count);

    double scatter_m2 = noise_.scatter_m2 / count + square(parameters_.least_scatter_m);
    if (!recording_.accuracy_m.empty() && recording_.accuracy_m[fixes_[i].index] > 0) {
      const double stated_m =
          std::min(recording_.accuracy_m[fixes_[i].index], parameters_.worst_accuracy_m);
      scatter_m2 = std::max(scatter_m2, square(stated_m) - noise_.lasting_m2());
    }

    const Frame frame = nearby.moved_to(recording_.places[fixes_[i].index]);
    return {.frame = count == 1 ? frame : frame.moved_to(frame.lon_lat(shift)),
            .xy = fixes_[i].xy + shift,
            .fix = static_cast<uint32_t>(i),
            .last_fix = static_cast<uint32_t>(last),
            .time_s = fixes_[i].time_s,
            .leave_s = fixes_[last].time_s,
            .scatter_m2 = scatter_m2,
            .radius_m = parameters_.radius_m +
                        parameters_.radius_noises * std::sqrt(noise_.lasting_m2() + scatter_m2),
            .is_after_gap = fixes_[i].before == Movement::kUnseen,
            .is_stay = fixes_[last].time_s - fixes_[i].time_s >= parameters_.stay_s};
  }

  const Parameters& parameters_;
  Noise noise_;
  const recordings::Fixes& recording_;
  std::span<const Fix> fixes_;
  double spacing_m_, receiver_m_;
};

// What the step to an anchor shows.
struct Stride {
  double time_s;
  double noise_m2;  // the variance that the receiver adds to it, on each axis
  double moved_m2;  // its square, less what noise adds to that on average
};

// How far step i went, at the speed of enough steps around it to drown the noise.
double shared_advance_m(std::span<const Anchor> anchors, std::span<const Stride> strides, size_t i,
                        double noise_m) {
  const double time_s = strides[i].time_s;
  double sum_m2 = strides[i].moved_m2, sum_s2 = time_s * time_s, covered_m = anchors[i].chord_m;
  for (size_t k = 1; k <= kSpeedWindowSteps && covered_m < kSpeedWindowNoises * noise_m; ++k) {
    for (const size_t j : {i - k, i + k}) {
      if (j == 0 || j >= anchors.size() || strides[j].time_s > 4 * time_s) continue;
      sum_m2 += strides[j].moved_m2;
      sum_s2 += square(strides[j].time_s);
      covered_m += anchors[j].chord_m;
    }
  }
  return std::sqrt(std::max(0.0, sum_m2) / sum_s2) * time_s;
}

// How much further than its chord step i would have gone at the speed of a step beside it.
double lacking_m(std::span<const Anchor> anchors, std::span<const Stride> strides, size_t i) {
  double fastest_m2_per_s2 = 0;
  for (const size_t j : {i - 1, i + 1}) {
    if (j == 0 || j == anchors.size()) continue;
    fastest_m2_per_s2 =
        std::max(fastest_m2_per_s2, strides[j].moved_m2 / square(std::max(strides[j].time_s, 1.0)));
  }
  const double usual_m = std::sqrt(fastest_m2_per_s2) * strides[i].time_s;
  return std::max(0.0, usual_m - anchors[i].chord_m - std::sqrt(strides[i].noise_m2));
}

// Noise lengthens chords. A step is taken at its word where it is long beside its noise, and
// otherwise shares the speed of the steps around it.
void expect_advances(const Model& model, std::span<Anchor> anchors) {
  const auto& [graph, parameters, pace, noise] = model;
  const double road_m2 = square(parameters.least_scatter_m);
  std::vector<Stride> strides(anchors.size());
  for (size_t i = 1; i < anchors.size(); ++i) {
    const Anchor &from = anchors[i - 1], &to = anchors[i];
    const double time_s = std::max(to.time_s - from.leave_s, 1e-3);
    const double chord_m = anchors[i].chord_m = norm(to.frame.xy(from.frame.origin));
    const double noise_m2 = from.scatter_m2 + to.scatter_m2 - 2 * road_m2 +
                            2 * noise.drift_m2 * time_s / (time_s + noise.drift_s);
    strides[i] = {time_s, std::max(noise_m2, 0.0), chord_m * chord_m - 2 * noise_m2};
  }
  for (size_t i = 1; i < anchors.size(); ++i) {
    Anchor& anchor = anchors[i];
    const double noise_m = std::sqrt(strides[i].noise_m2), chord_m = anchor.chord_m;
    anchor.advance_m = std::clamp(shared_advance_m(anchors, strides, i, noise_m),
                                  chord_m - 3 * noise_m, chord_m + 3 * noise_m);
    const double between_fixes_s = strides[i].time_s / (anchor.fix - anchors[i - 1].last_fix);
    anchor.hiding = 1 / (1 + square(parameters.hiding_s / between_fixes_s));

    anchor.hidden_m = anchor.hiding * lacking_m(anchors, strides, i);
    const double share =
        std::lerp(parameters.advance_share, parameters.hidden_advance_share, anchor.hiding);
    anchor.advance_m2 = square(share * anchor.advance_m) +
                        parameters.advance_noise_share * (strides[i].noise_m2 + 2 * road_m2) +
                        square(parameters.hidden_doubt * anchor.hidden_m);
  }
}

}  // namespace

std::vector<Anchor> choose_anchors(const Model& model, const recordings::Fixes& recording,
                                   std::span<const Fix> fixes) {
  std::vector<Anchor> anchors = Picker(model, recording, fixes).anchors();
  expect_advances(model, anchors);
  return anchors;
}

}  // namespace trodden::matching
