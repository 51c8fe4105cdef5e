// libFuzzer's entry to the XML scanner. `native/fuzz/run` builds and runs it.
#include "trodden/xml.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kPieceBytes = 97;
  trodden::xml::Scanner scanner({{"trkpt", "rtept", "rpt"},
                                 {{"time", 0}, {"lat", 1}, {"ele", 2}},
                                 3,
                                 0,
                                 {"gpx", "trk", "trkseg"},
                                 {"name", "time"}},
                                {16, 64, 1000, 1000});
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (size_t start = 0; start < size; start += kPieceBytes) {
    const auto batch = scanner.feed(text.substr(start, kPieceBytes), start + kPieceBytes >= size);
    for (const auto& column : batch.columns) {
      if (!column.values.empty() && column.values.size() != batch.rows) std::abort();
      if (!column.unparsed.empty() && column.unparsed.back().first >= batch.rows) std::abort();
    }
  }
  return 0;
}
