// When the clock starts and stops.
#pragma once

#include "gates.hpp"

namespace trodden::efforts {

struct Instant {
  double position;  // In the PreparedTrack.
  double time_s;
};

// When a passage through a gate counts. `far_end` is the position of the passage through the other.
Instant instant_of(const Pairing& pairing, const Corridor::Gate& gate, const Passage& passage,
                   double far_end);

}  // namespace trodden::efforts
