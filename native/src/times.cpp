#include "trodden/times.hpp"

#include <chrono>
#include <cstdint>

namespace trodden {
namespace {

// Takes text from the front, and remembers whether any was not as it should be.
struct Scanner {
  std::string_view rest;
  bool failed = false;

  bool at_digit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }

  bool take(char wanted) {
    const bool found = rest.starts_with(wanted);
    rest.remove_prefix(found);
    return found;
  }

  void expect(char wanted) { failed |= !take(wanted); }

  int number(int digits, int largest) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, rest.remove_prefix(1)) {
      value = 10 * value + (rest[0] - '0');
    }
    failed |= digits > 0 || value > largest;
    return value;
  }
};

int64_t date_s(Scanner& text) {
  using namespace std::chrono;
  const year y(text.number(4, 9999));
  text.expect('-');
  const month m(text.number(2, 12));
  text.expect('-');
  const year_month_day date(y, m, day(text.number(2, 31)));
  text.failed |= !date.ok();
  return sys_seconds(sys_days(date)).time_since_epoch().count();
}

int clock_s(Scanner& text) {
  const int hours = text.number(2, 23);
  text.expect(':');
  const int minutes = text.number(2, 59);
  text.expect(':');
  return 3600 * hours + 60 * minutes + text.number(2, 59);
}

int fraction_us(Scanner& text) {
  int total_us = 0;
  if (!text.take('.')) return total_us;
  for (int unit_us = 100'000; text.at_digit(); unit_us /= 10) {
    total_us += unit_us * text.number(1, 9);
  }
  return total_us;
}

int offset_s(Scanner& text) {
  if (text.take('Z')) return 0;
  const bool west = text.take('-');
  if (!west) text.expect('+');
  const int hours = text.number(2, 23);
  const int minutes = text.take(':') || text.at_digit() ? text.number(2, 59) : 0;
  return (west ? -60 : 60) * (60 * hours + minutes);
}

}  // namespace

std::optional<double> rfc3339_time(std::string_view time) {
  Scanner text{time};
  int64_t whole_s = date_s(text);
  if (!text.take(' ')) text.expect('T');
  whole_s += clock_s(text);
  const int part_us = fraction_us(text);
  whole_s -= offset_s(text);
  if (text.failed || !text.rest.empty()) return std::nullopt;
  return (whole_s * 1'000'000 + part_us) / 1e6;
}

std::vector<double> rfc3339_seconds(std::string_view lines) {
  std::vector<double> seconds;
  while (!lines.empty()) {
    const size_t end = lines.find('\n');
    const auto time_s = rfc3339_time(lines.substr(0, end));
    if (!time_s || end == lines.npos) return {};
    seconds.push_back(*time_s);
    lines.remove_prefix(end + 1);
  }
  return seconds;
}

}  // namespace trodden
