// Which alignments count as passes, shared with the account of why there is none.
#pragma once

#include "alignment.hpp"

namespace trodden::efforts {

// Why an alignment does not count, as a Miss's reason, or null if it does.
const char* fault_of(const Pairing& pairing, const Finished& finished);

}  // namespace trodden::efforts
