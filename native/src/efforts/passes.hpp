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

struct Verdict {
  Pass pass;
  double miss_m;                // How far its ends are from the line's.
  const char* fault = nullptr;  // Why it does not count, as a Miss's reason.
};

// The attempt must have finished.
Verdict judge(const Pairing& pairing, const Attempt& attempt);

}  // namespace trodden::efforts
