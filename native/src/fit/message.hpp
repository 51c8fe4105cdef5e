// The fields of one FIT message, read by the layout that an earlier message defined.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

namespace trodden::fit {

using Bytes = std::span<const uint8_t>;

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// Of 1, 2 or 4 bytes.
inline uint32_t unsigned_of(Bytes bytes, bool big_endian) {
  const auto at = [&](size_t i) -> uint32_t {
    return bytes[big_endian ? bytes.size() - 1 - i : i];
  };
  if (bytes.size() == 1) return at(0);
  const uint32_t low = at(0) | at(1) << 8;
  return bytes.size() == 2 ? low : low | at(2) << 16 | at(3) << 24;
}

// The base types up to 32 bits, by number. Strings and floats have width 0: no reading is one.
struct BaseType {
  uint8_t width;
  bool is_signed;
  uint32_t invalid;
};
inline constexpr std::array<BaseType, 14> kBaseTypes = {{
    {1, false, 0xFF},
    {1, true, 0x7F},
    {1, false, 0xFF},
    {2, true, 0x7FFF},
    {2, false, 0xFFFF},
    {4, true, 0x7FFFFFFF},
    {4, false, 0xFFFFFFFF},
    {},
    {},
    {},
    {1, false, 0},
    {2, false, 0},
    {4, false, 0},
    {1, false, 0xFF},
}};

struct Field {
  uint16_t offset = 0;
  uint8_t size = 0;  // 0 where the message has no such field.
  uint8_t base_type = 0;
};

struct Definition {
  uint32_t kind = 0;
  bool big_endian = false;
  size_t size = 0;
  std::array<Field, 256> fields{};  // By field number.
};

class Message {
 public:
  Message(const Definition& definition, Bytes bytes) : definition_(definition), bytes_(bytes) {}

  // NaN for a field that is missing, marked invalid, or smaller than its type.
  double number(uint8_t field_number) const {
    const Field field = definition_.fields[field_number];
    if (field.size == 0 || field.base_type >= kBaseTypes.size()) return kAbsent;
    const BaseType type = kBaseTypes[field.base_type];
    if (type.width == 0 || field.size < type.width) return kAbsent;
    const uint32_t raw =
        unsigned_of(bytes_.subspan(field.offset, type.width), definition_.big_endian);
    if (raw == type.invalid) return kAbsent;
    // A signed type's invalid value is its largest, and what lies above it is negative.
    return type.is_signed && raw > type.invalid ? raw - 2 * (type.invalid + 1.0) : raw;
  }

  double either(uint8_t preferred, uint8_t other) const {
    const double value = number(preferred);
    return std::isnan(value) ? number(other) : value;
  }

  int code(uint8_t field_number) const {
    const double value = number(field_number);
    return value >= 0 && value <= 0xFFFF ? static_cast<int>(value) : -1;
  }

  Bytes bytes(uint8_t field_number) const {
    const Field field = definition_.fields[field_number];
    return bytes_.subspan(field.offset, field.size);
  }

  std::string text(uint8_t field_number) const {
    const Bytes all = bytes(field_number);
    return {all.begin(), std::find(all.begin(), all.end(), 0)};
  }

  bool big_endian() const { return definition_.big_endian; }

 private:
  const Definition& definition_;
  Bytes bytes_;
};

}  // namespace trodden::fit
