// An estimate of a track's noise, so that nobody has to tune the matcher.
#pragma once

#include <span>

#include "trodden/matching/fixes.hpp"

namespace trodden::matching {

// A fix's offset from its road is the sum of three errors. Each has this variance on each axis.
struct Noise {
  double drift_m2;    // the receiver's, which is forgotten over drift_s
  double scatter_m2;  // the receiver's, which is new at each fix
  double map_m2;      // of the lane and the map, which is forgotten over a distance
  double drift_s;
  double fast_map_m = 0;  // what a fast road adds to the map's error

  double lasting_m2() const { return drift_m2 + map_m2; }
  double receiver_m() const { return std::sqrt(drift_m2 + scatter_m2); }
  double total_m() const { return std::sqrt(drift_m2 + scatter_m2 + map_m2); }
};

// The most probable noise, given how rough the track is and how far it lies from the nearest roads.
// It looks at a sample of the fixes, so its time hardly depends on their number.
Noise estimate_noise(const Graph& graph, const recordings::Fixes& recording,
                     std::span<const Fix> fixes, const Parameters& parameters);

}  // namespace trodden::matching
