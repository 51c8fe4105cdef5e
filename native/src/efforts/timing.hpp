// When the clock starts and stops, for an athlete who turns or stands at a gate.
#pragma once

#include "gates.hpp"

namespace trodden::efforts {

// The start as it counts: after any wait at the line. `end` is the position of the finish.
Passage settle_start(const Pairing& pairing, Passage start, double end);

// The finish as it counts: after a rest short of the line, and before a stop at it.
Passage settle_finish(const Pairing& pairing, double start, Passage finish);

}  // namespace trodden::efforts
