#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "checksum.hpp"
#include "message.hpp"
#include "trodden/fit.hpp"

namespace trodden::fit {
namespace {

constexpr double kEpochS = 631065600;  // FIT counts from the last day of 1989.
// Smaller times count from when the device was switched on.
constexpr double kFirstDateTime = 0x10000000;
constexpr double kSemicirclesPerDegree = 2147483648.0 / 180;
constexpr size_t kShortestHeader = 12;
// A header, a time and a position.
constexpr size_t kShortRecordBytes = 13;

// Numbers from the FIT profile.
enum Kind {
  kFileId = 0,
  kSport = 12,
  kSession = 18,
  kRecord = 20,
  kEvent = 21,
  kDeviceInfo = 23,
  kCourse = 31,
  kHeartRate = 132,
  kSegmentId = 148,
  kSegmentPoint = 150,
  kBarometerData = 209
};
constexpr uint8_t kTimestampField = 253;
constexpr int kSegmentFile = 34;

using Readings = std::array<double, kReadings.size()>;
constexpr size_t kHeartRateColumn = 5;
static_assert(std::string_view(kReadings[kHeartRateColumn]) == "heart_rate_bpm");

double seconds_of(double date_time) {
  return date_time < kFirstDateTime ? date_time : date_time + kEpochS;
}

// What a strap stores under water, and the watch appends to the file. Each beat is timed by the
// strap's own clock, which a message with a timestamp ties to the watch's.
class Heartbeats {
 public:
  void take(const Message& message, double time_s) {
    const Bytes rates = message.bytes(6), whole = message.bytes(9), packed = message.bytes(10);
    for (size_t i = 0; i < rates.size(); ++i) {
      if (4 * i + 4 <= whole.size()) {
        ticks_ = unsigned_of(whole.subspan(4 * i, 4), message.big_endian());
      } else if (3 * i / 2 + 2 <= packed.size()) {
        // Only the low 12 bits of each beat's ticks, two beats to three bytes.
        const uint32_t low = unsigned_of(packed.subspan(3 * i / 2, 2), false) >> (i % 2 * 4);
        ticks_ += (low - ticks_) & 0xFFF;
      } else {
        return;
      }
      if (i == 0 && !std::isnan(time_s)) {
        anchor_s_ = time_s + std::fmax(0, message.number(0) / 32768);
        anchor_ticks_ = ticks_;
      }
      if (std::isnan(anchor_s_) || rates[i] == 0 || rates[i] == 0xFF) continue;
      beats_.push_back({anchor_s_ + (ticks_ - anchor_ticks_) / kTicksPerS, rates[i]});
    }
  }

  size_t size() const { return beats_.size(); }

  // Gives each time the rate at the last beat before it, unless that is stale.
  void merge_into(std::vector<double>& rates, std::span<const double> times_s) {
    if (beats_.empty() || times_s.empty()) return;
    std::ranges::stable_sort(beats_, {}, &Beat::time_s);
    rates.resize(times_s.size(), kAbsent);
    for (size_t i = 0; i < times_s.size(); ++i) {
      const auto next = std::ranges::upper_bound(beats_, times_s[i], {}, &Beat::time_s);
      if (next != beats_.begin() && times_s[i] - next[-1].time_s <= kStaleS)
        rates[i] = next[-1].bpm;
    }
  }

 private:
  static constexpr double kTicksPerS = 1024;
  static constexpr double kStaleS = 5;
  struct Beat {
    double time_s;
    uint8_t bpm;
  };

  std::vector<Beat> beats_;
  uint32_t ticks_ = 0, anchor_ticks_ = 0;
  double anchor_s_ = kAbsent;
};

// Takes from the messages what a track needs. The numbers are those of the profile's fields.
class Collector {
 public:
  explicit Collector(size_t expected_records) : expected_records_(expected_records) {}

  void take(uint32_t kind, const Message& message, double time_s) {
    switch (kind) {
      case kRecord:
        return take_record(message, time_s);
      case kFileId:
        if (file_.type < 0) file_.type = message.code(0);
        if (file_.manufacturer < 0) file_.manufacturer = message.code(1);
        return;
      case kSport:
        unfinished_ = Start{last_record_s_, message.code(0), message.code(1)};
        return;
      case kSession:
        unfinished_.reset();
        return sessions_.push_back(
            {seconds_of(message.number(2)), message.code(5), message.code(6)});
      case kEvent:  // Event 0 is the timer, and event type 0 a start.
        if (message.code(0) == 0 && message.code(1) == 0) timer_starts_s_.push_back(time_s);
        return;
      case kDeviceInfo:  // Source 5 is built in, and there device type 4 is a barometer.
        file_.barometer |= message.code(25) == 5 && message.code(1) == 4;
        return;
      case kBarometerData:
        file_.barometer = true;
        return;
      case kCourse:
        file_.name = message.text(5);
        return;
      case kHeartRate:
        return heartbeats_.take(message, time_s);
      case kSegmentId:
        if (file_.type == kSegmentFile) file_.name = message.text(0);
        return;
      case kSegmentPoint:
        if (file_.type == kSegmentFile) take_segment_point(message);
        return;
    }
  }

  size_t size() const {
    return std::max({records_, sessions_.size(), timer_starts_s_.size(), heartbeats_.size() / 4});
  }

  File finish(Damage damage) {
    // A session is written at its end, which a flat battery forestalls.
    if (unfinished_ && (sessions_.empty() || damage == Damage::cut_short)) {
      sessions_.push_back(*unfinished_);
    }
    for (auto& column : file_.readings) {
      if (!column.empty()) column.resize(records_, kAbsent);
    }
    heartbeats_.merge_into(file_.readings[kHeartRateColumn], file_.readings[0]);
    find_first_records();
    file_.damage = damage;
    return std::move(file_);
  }

 private:
  struct Start {
    double time_s;
    int sport, sub_sport;
  };

  // By time, since a file may list its sessions and events before or after all its records.
  void find_first_records() {
    std::vector<double> reached_s = file_.readings[0];
    double latest_s = 0;
    for (double& time_s : reached_s) time_s = latest_s = std::max(latest_s, time_s);
    const auto record_at = [&](double time_s) -> int64_t {
      if (std::isnan(time_s)) return -1;
      return std::ranges::lower_bound(reached_s, time_s) - reached_s.begin();
    };
    for (const auto& [time_s, sport, sub_sport] : sessions_) {
      file_.sessions.push_back({record_at(time_s), sport, sub_sport});
    }
    for (size_t i = 1; i < timer_starts_s_.size(); ++i) {
      file_.pauses.push_back(record_at(timer_starts_s_[i]));
    }
    std::ranges::sort(file_.pauses);
    file_.dated = latest_s >= kFirstDateTime;
  }

  void take_record(const Message& record, double time_s) {
    add({time_s, record.number(1) / kSemicirclesPerDegree, record.number(0) / kSemicirclesPerDegree,
         record.either(78, 2) / 5 - 500, record.either(73, 6) / 1000, record.number(3),
         record.number(4), record.number(7), record.number(13), record.number(31),
         record.number(5) / 100});
    file_.barometer |= !std::isnan(record.number(91));  // The air pressure.
    file_.motor |= record.either(118, 120) > 0;         // The battery's level, or the assistance.
    last_record_s_ = time_s;
  }

  void take_segment_point(const Message& point) {
    Readings values;
    values.fill(kAbsent);
    values[1] = point.number(2) / kSemicirclesPerDegree;
    values[2] = point.number(1) / kSemicirclesPerDegree;
    values[3] = point.either(6, 4) / 5 - 500;
    add(values);
  }

  void add(const Readings& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values[i])) continue;
      auto& column = file_.readings[i];
      if (column.empty()) column.reserve(expected_records_);
      if (column.size() < records_) column.resize(records_, kAbsent);
      column.push_back(values[i]);
    }
    ++records_;
  }

  File file_;
  size_t expected_records_;
  size_t records_ = 0;
  double last_record_s_ = kAbsent;
  std::vector<double> timer_starts_s_;
  std::vector<Start> sessions_;
  std::optional<Start> unfinished_;
  Heartbeats heartbeats_;
};

// Walks the messages of one file, each of which defines a layout or follows one.
class Walker {
 public:
  Walker(Bytes messages, Collector& collector) : rest_(messages), collector_(collector) {}

  Damage walk(size_t max_records) {
    while (const auto header = take(1)) {
      const uint8_t bits = header->front();
      const Damage damage = (bits & 0xC0) == 0x40 ? define(bits) : follow(bits);
      if (damage != Damage::none) return damage;
      if (collector_.size() > max_records) return Damage::too_long;
    }
    return Damage::none;
  }

 private:
  std::optional<Bytes> take(size_t count) {
    if (count > rest_.size()) return std::nullopt;
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  // A count, and that many entries of number, size and type.
  std::optional<Bytes> take_fields() {
    const auto count = take(1);
    return count ? take(3 * size_t{count->front()}) : std::nullopt;
  }

  Damage define(uint8_t header) {
    const auto head = take(4);
    const auto fields = take_fields();
    const auto developer_fields = header & 0x20 ? take_fields() : Bytes{};
    if (!head || !fields || !developer_fields) return Damage::cut_short;
    Definition& definition = definitions_[header & 0x0F].emplace();
    definition.big_endian = (*head)[1] != 0;
    definition.kind = unsigned_of(head->subspan(2), definition.big_endian);
    for (Bytes entry = *fields; !entry.empty(); entry = entry.subspan(3)) {
      definition.fields[entry[0]] = {static_cast<uint16_t>(definition.size), entry[1],
                                     static_cast<uint8_t>(entry[2] & 0x1F)};
      definition.size += entry[1];
    }
    for (size_t i = 1; i < developer_fields->size(); i += 3) {
      definition.size += (*developer_fields)[i];
    }
    return Damage::none;
  }

  Damage follow(uint8_t header) {
    const bool compressed = header & 0x80;
    const auto& definition = definitions_[compressed ? header >> 5 & 0x03 : header & 0x0F];
    if (!definition) return Damage::broken;
    const auto bytes = take(definition->size);
    if (!bytes) return Damage::cut_short;
    const Message message(*definition, *bytes);
    double time = message.number(kTimestampField);
    if (!std::isnan(time)) {
      clock_ = static_cast<int64_t>(time);
    } else if (compressed) {
      // The header holds the low five bits of a time that is less than 32 s after the last.
      clock_ += (header - clock_) & 0x1F;
      time = static_cast<double>(clock_);
    }
    collector_.take(definition->kind, message, seconds_of(time));
    return Damage::none;
  }

  Bytes rest_;
  Collector& collector_;
  std::array<std::optional<Definition>, 16> definitions_;
  int64_t clock_ = 0;
};

bool begins_a_file(Bytes bytes) {
  constexpr std::array<uint8_t, 4> kSignature = {'.', 'F', 'I', 'T'};
  return bytes.size() >= kShortestHeader && bytes[0] >= kShortestHeader &&
         bytes[0] <= bytes.size() && std::equal(kSignature.begin(), kSignature.end(), &bytes[8]);
}

}  // namespace

File decode(Bytes bytes, size_t max_records) {
  Collector collector(std::min(bytes.size() / kShortRecordBytes, max_records));
  Damage damage = begins_a_file(bytes) ? Damage::none : Damage::broken;
  while (begins_a_file(bytes)) {
    const size_t header_size = bytes[0], available = bytes.size() - header_size;
    const size_t stated = unsigned_of(bytes.subspan(4, 4), false);
    // A device fills in the size when it closes the file.
    const size_t size = stated == 0 ? available : std::min(stated, available);
    const Damage found = Walker(bytes.subspan(header_size, size), collector).walk(max_records);
    if (found != Damage::none) return collector.finish(found);
    if (size + 2 > available) return collector.finish(Damage::cut_short);
    if (checksum(bytes.first(header_size + size + 2)) != 0) damage = Damage::bad_checksum;
    bytes = bytes.subspan(header_size + size + 2);
  }
  return collector.finish(damage);
}

}  // namespace trodden::fit
