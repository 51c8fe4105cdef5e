// Times as machines write them. Python's own parser is quick, but its seconds since 1970 are not.
#pragma once

#include <string_view>
#include <vector>

namespace trodden {

// The seconds since 1970, to the microsecond, of lines such as 2024-05-01T10:30:00.25+02:00, each
// of which ends in a newline. The offset may also be Z, +0200 or +02. Empty if any line is other.
std::vector<double> rfc3339_seconds(std::string_view lines);

}  // namespace trodden
