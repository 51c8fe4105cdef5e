// A decoder for the parts of Garmin's FIT format that make up a track.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace trodden::fit {

inline constexpr std::array kReadings = {
    "time_s",      "lon",     "lat",           "ele_m",      "speed_mps", "heart_rate_bpm",
    "cadence_rpm", "power_w", "temperature_c", "accuracy_m", "distance_m"};

// Decoding stops at the first damage but a bad checksum, and keeps all that came before it.
enum class Damage { none, bad_checksum, cut_short, broken, too_long };

// A stretch in one sport. The numbers are those of the FIT profile, and -1 where absent.
struct Session {
  int64_t first_record;
  int sport, sub_sport;
};

struct File {
  // For each of kReadings, one value a record, NaN where absent; or empty if no record has it. The
  // points of a segment file count as records, and heart rates that are logged apart are merged in.
  std::array<std::vector<double>, kReadings.size()> readings;
  // Whether any time counts from 1970. Until its clock is set, a device counts from its power-on.
  bool dated = false;
  std::vector<int64_t> pauses;  // The records at which the timer starts again, rising.
  std::vector<Session> sessions;
  int type = -1;
  int manufacturer = -1;
  bool barometer = false;
  bool motor = false;  // Whether an e-bike reported its battery or its assistance.
  std::string name;    // Bytes that ought to be UTF-8.
  Damage damage = Damage::none;
};

// Decodes one file, or several chained ones, in linear time. Any bytes are safe.
// More than max_records records, sessions or timer starts, or four times as many heartbeats, count
// as too_long.
File decode(std::span<const uint8_t> bytes, size_t max_records);

}  // namespace trodden::fit
