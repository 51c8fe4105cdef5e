// libFuzzer's entry to the FIT decoder. `native/fuzz/run` builds and runs it.
#include "trodden/fit.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kMaxRecords = 1000;
  const auto file = trodden::fit::decode({data, size}, kMaxRecords);
  size_t records = 0;
  for (const auto& column : file.readings) {
    if (column.empty()) continue;
    if (column.size() > kMaxRecords + 1 || (records != 0 && column.size() != records)) std::abort();
    records = column.size();
  }
  return 0;
}
