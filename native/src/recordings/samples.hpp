// The fixes as the stages of the model hand them on. They are in space, so that a track of any
// length needs no projection.
#pragma once

#include <algorithm>

#include "trodden/recordings.hpp"

namespace trodden::recordings {

using Vector = Geocentric;

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(Vector a, double k) { return {a.x * k, a.y * k, a.z * k}; }
inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double norm(Vector a) { return std::sqrt(dot(a, a)); }

struct Sample {
  Vector place;
  double time_s;      // the index, in a track without times
  double accuracy_m;  // 0 unless stated
  int64_t index;
  int64_t part;  // how many pauses lie before it
};

using Samples = std::vector<Sample>;

Samples samples_of(const Fixes& fixes);

// Most clocks count whole seconds, so a briefer step may have taken that long.
inline double duration_s(const Sample& from, const Sample& to) {
  return std::max(1.0, to.time_s - from.time_s);
}

// The samples that count as being around one, on each side.
constexpr size_t kNeighbours = 5;

// outliers.cpp
void drop_outliers(Samples& samples, bool timed, const Parameters& parameters);
bool is_leap(const Samples& samples, size_t from, size_t to, const Parameters& parameters);

// smoothing.cpp. These and `settle` take samples with no pause or leap among them.
std::vector<double> errors_m(std::span<const Sample> samples, const Parameters& parameters);
void smooth(std::span<Sample> samples, std::span<const double> error_m,
            const Parameters& parameters);

// stops.cpp. For samples as they were sent: how far those around each one stray, on each axis, if
// they go nowhere for long enough, and else 0. Neighbours share such an error, so it is no
// part of `errors_m`.
std::vector<double> wanders_m(std::span<const Sample> samples, const Parameters& parameters);
// Moves the samples of each stop to its centre, and marks its steps as still.
void settle(std::span<Sample> samples, std::span<const double> error_m,
            std::span<const double> wander_m, std::span<uint8_t> steps,
            const Parameters& parameters);

}  // namespace trodden::recordings
