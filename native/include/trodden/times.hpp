// Times as machines write them. Python's own parser is quick, but its seconds since 1970 are not.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace trodden {

// The seconds since 1970, to the microsecond, of a time such as 2024-05-01T10:30:00.25+02:00. The
// offset may also be Z, +0200 or +02.
std::optional<double> rfc3339_time(std::string_view time);

// The same for lines that each end in a newline. Empty if any line is no such time.
std::vector<double> rfc3339_seconds(std::string_view lines);

}  // namespace trodden
