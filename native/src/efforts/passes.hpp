// The search for passes, shared with the account of why there is none.
#pragma once

#include "attempt.hpp"

namespace trodden::efforts {

// Every attempt that finished, in the order of their finishes, and the one that got furthest.
struct Outcome {
  std::vector<Attempt> finished;
  std::optional<Attempt> furthest;
};

Outcome run_attempts(const Pairing& pairing);

// Why a finished attempt is no pass, as a Miss's reason, or null if it is one.
const char* fault_of(const Corridor& corridor, const Attempt& attempt);

}  // namespace trodden::efforts
