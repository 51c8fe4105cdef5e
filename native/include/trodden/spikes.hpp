// Finding the spikes of a track.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden {

// The fixes that leap away from the track and back, rising. `time_s` has a value for each place.
std::vector<int64_t> spikes(std::span<const LonLat> places, std::span<const double> time_s);

}  // namespace trodden
