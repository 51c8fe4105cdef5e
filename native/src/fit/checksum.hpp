// The checksum that ends a FIT file.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace trodden::fit {

// What a byte adds to the checksum when 0 to 7 more bytes follow it.
inline constexpr auto kCrcTables = [] {
  std::array<std::array<uint16_t, 256>, 8> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xA001 : 0);
      table[byte] = static_cast<uint16_t>(crc);
    }
  }
  return tables;
}();

// CRC-16/ARC, which is zero over bytes that end in their own checksum. Byte by byte, it would take
// as long as all the decoding.
inline uint16_t checksum(std::span<const uint8_t> bytes) {
  uint16_t crc = 0;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    crc = kCrcTables[7][bytes[0] ^ (crc & 0xFF)] ^ kCrcTables[6][bytes[1] ^ (crc >> 8)];
    for (size_t i = 2; i < 8; ++i) crc ^= kCrcTables[7 - i][bytes[i]];
  }
  for (const uint8_t byte : bytes) crc = (crc >> 8) ^ kCrcTables[0][(crc ^ byte) & 0xFF];
  return crc;
}

}  // namespace trodden::fit
