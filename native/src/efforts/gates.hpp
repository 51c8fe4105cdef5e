// Where a track goes through the start line or the finish line.
#pragma once

#include <optional>

#include "steps.hpp"

namespace trodden::efforts {

// Where a track went through a gate, or came near enough to it for a pass to begin or end there.
struct Passage {
  double position;      // In the PreparedTrack.
  Point offset;         // From the gate's centre.
  double cost_m;        // Its part of the alignment's cost.
  bool crossed = true;  // Or else it is a fix that came near.
};

// The best passage during a step. Of several crossings, that is the last one at the start and the
// first one at the finish.
std::optional<Passage> passage_in(const Pairing& pairing, const Corridor::Gate& gate,
                                  const Step& step);

}  // namespace trodden::efforts
