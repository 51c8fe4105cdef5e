#pragma once

#include <span>
#include <vector>

#include "trodden/geo.hpp"

namespace trodden::clean {

// The seconds to add to each time so that it runs on where the clock was set back while the
// positions did not break off; empty if it never was. `sortable` says that sorting by time gives a
// sound track too, and is then preferred unless the track is in full motion at the step.
std::vector<double> clock_shifts_s(std::span<const LonLat> places, std::span<const double> time_s,
                                   bool sortable);

}  // namespace trodden::clean
