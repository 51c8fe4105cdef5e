#include <expat.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <unordered_map>

#include "pattern.hpp"
#include "trodden/times.hpp"
#include "trodden/xml.hpp"

namespace trodden::xml {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// Points differ in which readings they have, so the patterns of the last few kinds are kept.
constexpr size_t kPatterns = 8;
// A longer point gets no pattern.
constexpr size_t kLongestPoint = 4096;
// Parts in a row that fit no pattern, before expat gets the rest of a piece at once. It reads an
// unfinished tag anew with each part, so this also bounds the time that a huge tag takes.
constexpr size_t kMostMisses = 16;

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// What the schema says of one spelling of a name.
struct Name {
  std::string local;
  bool point = false, container = false, text = false;
  std::optional<size_t> column{};
};

class Names {
 public:
  explicit Names(Schema schema) : schema_(std::move(schema)) {}

  const Name& operator[](std::string_view spelled) {
    const auto found = known_.find(spelled);
    if (found != known_.end()) return found->second;
    return known_.emplace(spelled, looked_up(spelled)).first->second;
  }

  size_t size() const { return known_.size(); }

 private:
  Name looked_up(std::string_view spelled) const {
    if (spelled.starts_with("xmlns:")) return {"xmlns"};
    std::string local(spelled.substr(spelled.rfind(':') + 1));
    for (char& letter : local) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
    Name name{local, schema_.points.contains(local), schema_.containers.contains(local),
              schema_.texts.contains(local)};
    if (schema_.readings.contains(local)) name.column = schema_.readings.at(local);
    return name;
  }

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Schema schema_;
  std::unordered_map<std::string, Name, Hash, std::equal_to<>> known_;
};

// The cells of the point that is being read, which may span two batches.
class Row {
 public:
  explicit Row(const Schema& schema) : cells_(schema.columns), time_column_(schema.time_column) {}

  // Where a point has a reading twice, the first counts.
  void set(size_t column, std::string_view spelled) {
    Cell& cell = cells_[column];
    const std::string_view text = trimmed(spelled);
    if (cell.filled || text.empty()) return;
    cell.filled = true;
    cell.value = column == time_column_ ? rfc3339_time(text) : plain_number(text);
    if (!cell.value) cell.text = text;
  }

  void move_into(Batch& batch) {
    for (size_t i = 0; i < cells_.size(); ++i) {
      Cell& cell = cells_[i];
      if (!std::exchange(cell.filled, false)) continue;
      Column& column = batch.columns[i];
      column.values.resize(batch.rows, kAbsent);
      column.values.push_back(cell.value.value_or(kAbsent));
      if (!cell.value) column.unparsed.emplace_back(batch.rows, std::move(cell.text));
    }
    ++batch.rows;
  }

 private:
  struct Cell {
    bool filled = false;
    std::optional<double> value;
    std::string text;
  };

  std::vector<Cell> cells_;
  size_t time_column_;
};

}  // namespace

class Scanner::Parser {
 public:
  Parser(Schema schema, Limits limits)
      : columns_(schema.columns), limits_(limits), row_(schema), names_(std::move(schema)) {
    if (!expat_) throw std::bad_alloc();
    XML_SetUserData(expat_.get(), this);
    XML_SetElementHandler(expat_.get(), call<&Parser::start>, call<&Parser::end>);
    XML_SetCharacterDataHandler(expat_.get(), call<&Parser::characters>);
    // Entities and default attributes are how a small document swells.
    XML_SetEntityDeclHandler(expat_.get(), refuse_entities);
    XML_SetAttlistDeclHandler(expat_.get(), refuse_entities);
    XML_SetSkippedEntityHandler(expat_.get(), refuse_entities);
  }

  Batch feed(std::string_view piece, bool last) {
    batch_ = {0, std::vector<Column>(columns_), {}};
    if (piece.size() > std::numeric_limits<int>::max()) throw std::length_error("piece too long");
    for (size_t misses = 0; !piece.empty() && failure.cause == Cause::none;) {
      if (after_point() && take_repeated_point(piece)) {
        misses = 0;
        continue;
      }
      const std::string_view part = piece.substr(0, next_part_size(piece, misses++));
      parse_and_learn(part);
      piece.remove_prefix(part.size());
    }
    if (last) parse({}, true);
    for (Column& column : batch_.columns) {
      if (!column.values.empty()) column.values.resize(batch_.rows, kAbsent);
    }
    return std::move(batch_);
  }

  Failure failure;

 private:
  // Whether all that expat has been given ends with a whole point, inside another element.
  bool after_point() const { return point_end_ == parsed_bytes_ && !path_.empty(); }

  bool take_repeated_point(std::string_view& text) {
    const auto set = [&](size_t column, std::string_view value) { row_.set(column, value); };
    // Nothing in so short a point can pass a limit.
    const auto head =
        text.substr(0, std::min({kLongestPoint, limits_.text_bytes, limits_.tag_bytes}));
    for (auto pattern = patterns_.begin(); pattern != patterns_.end(); ++pattern) {
      const size_t size = pattern->match(head, set);
      if (size == 0) continue;
      text.remove_prefix(size);
      row_.move_into(batch_);
      repeated_lines_ += pattern->lines();
      std::rotate(patterns_.begin(), pattern, pattern + 1);
      return true;
    }
    return false;
  }

  // Up to the likely end of the next point. Until one has been seen, the parts grow.
  size_t next_part_size(std::string_view text, size_t misses) const {
    if (misses >= kMostMisses) return text.size();
    if (closing_tag_.empty()) return size_t{256} << misses;
    return std::min(text.find(closing_tag_), text.size()) + closing_tag_.size();
  }

  void parse_and_learn(std::string_view part) {
    lone_point_ = after_point() && part.size() <= kLongestPoint && trimmed(part).starts_with('<');
    meanings_.clear();
    const size_t rows = batch_.rows;
    parse(part, false);
    if (!lone_point_ || !after_point() || batch_.rows != rows + 1) return;
    if (auto pattern = Pattern::of(part, meanings_)) {
      if (patterns_.size() == kPatterns) patterns_.pop_back();
      patterns_.insert(patterns_.begin(), std::move(*pattern));
    }
  }

  void note_value(std::string_view value, std::optional<size_t> column) {
    if (!lone_point_ || trimmed(value).empty()) return;
    lone_point_ = plain_length(value) == value.size();
    meanings_.push_back(column);
  }

  void parse(std::string_view part, bool last) {
    parsed_bytes_ += part.size();
    unreported_bytes_ += part.size();
    if (XML_Parse(expat_.get(), part.data(), part.size(), last) == XML_STATUS_ERROR) {
      fail(Cause::syntax);
    } else if (unreported_bytes_ > limits_.tag_bytes) {
      fail(Cause::tag_bytes);
    }
  }

  template <auto handler, class... Arguments>
  static void call(void* self, Arguments... arguments) {
    Parser& parser = *static_cast<Parser*>(self);
    parser.unreported_bytes_ = 0;
    if (parser.failure.cause == Cause::none) (parser.*handler)(arguments...);
  }

  template <class... Arguments>
  static void refuse_entities(void* self, Arguments...) {
    static_cast<Parser*>(self)->fail(Cause::entities);
  }

  void fail(Cause cause) {
    if (failure.cause != Cause::none) return;
    const char* message = XML_ErrorString(XML_GetErrorCode(expat_.get()));
    failure = {cause, XML_GetCurrentLineNumber(expat_.get()) + repeated_lines_,
               message ? message : ""};
    XML_StopParser(expat_.get(), XML_FALSE);
  }

  void start(const char* spelled, const char** attributes) {
    const Name& name = names_[spelled];
    path_.push_back(&name);
    const bool free = text_depth_ == 0;
    const bool point = free && name.point;
    const bool container = free && point_depth_ == 0 && name.container;
    lone_point_ &= point == (point_depth_ == 0);
    if (point) {
      // Garmin's routes nest points in points.
      if (point_depth_ > 0) row_.move_into(batch_);
      if (point_depth_ == 0) point_depth_ = path_.size();
    } else if (container) {
      report({});
    } else if (free && (point_depth_ > 0 ? name.column.has_value() : name.text)) {
      text_depth_ = path_.size();
    }
    for (; *attributes; attributes += 2) {
      const Name& key = names_[attributes[0]];
      if (point && key.column) row_.set(*key.column, attributes[1]);
      note_value(attributes[1], point ? key.column : std::nullopt);
      if (container) batch_.elements.back().attributes.emplace_back(key.local, attributes[1]);
    }
    if (path_.size() > limits_.depth) fail(Cause::depth);
    // Expat keeps each name until the document ends.
    if (names_.size() > limits_.names) fail(Cause::names);
  }

  void characters(const char* text, int size) {
    const std::string_view piece(text, size);
    note_value(piece, text_depth_ > 0 ? path_[text_depth_ - 1]->column : std::nullopt);
    if (text_depth_ == 0) return;
    // A pattern cannot join the pieces of a text.
    lone_point_ = lone_point_ && (trimmed(text_).empty() || trimmed(piece).empty());
    text_.append(piece);
    if (text_.size() > limits_.text_bytes) fail(Cause::text_bytes);
  }

  void end(const char* spelled) {
    lone_point_ &= point_depth_ > 0;
    if (path_.size() == text_depth_) {
      if (point_depth_ > 0) {
        row_.set(*path_.back()->column, text_);
      } else {
        report(text_);
      }
      text_.clear();
      text_depth_ = 0;
    } else if (path_.size() == point_depth_) {
      row_.move_into(batch_);
      point_depth_ = 0;
      note_end_of_point(spelled);
    }
    path_.pop_back();
  }

  void note_end_of_point(const char* spelled) {
    // At another depth, a known point might pass the limit.
    if (std::exchange(patterns_depth_, path_.size()) != path_.size()) patterns_.clear();
    // An empty element's end has no bytes of its own.
    const int bytes = XML_GetCurrentByteCount(expat_.get());
    point_end_ = XML_GetCurrentByteIndex(expat_.get()) + bytes;
    closing_tag_.assign(bytes > 0 ? "</" : "/").append(bytes > 0 ? spelled : "").push_back('>');
  }

  void report(std::string text) {
    const Name* parent = path_.size() > 1 ? path_[path_.size() - 2] : nullptr;
    batch_.elements.push_back({path_.back()->local,
                               parent && parent->container ? parent->local : "",
                               std::move(text),
                               {},
                               batch_.rows});
  }

  // Without namespaces, so that a prefix that was never declared passes.
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> expat_{XML_ParserCreate("UTF-8"),
                                                                      XML_ParserFree};
  size_t columns_;
  Limits limits_;
  Row row_;
  Names names_;
  Batch batch_;
  std::vector<const Name*> path_;
  // The depths of the open point, and of the open element whose text is wanted; 0 for none.
  size_t point_depth_ = 0, text_depth_ = 0;
  std::string text_;
  // Expat holds a tag or a comment whole until it ends.
  size_t unreported_bytes_ = 0;

  std::vector<Pattern> patterns_;  // the last to be used comes first
  size_t patterns_depth_ = 0;      // of the points that they were learned from
  size_t repeated_lines_ = 0;      // in the points that expat has not seen
  // The bytes that expat has been given, and where and how the last point in them ends.
  int64_t parsed_bytes_ = 0, point_end_ = -1;
  std::string closing_tag_;
  // Whether the part that expat is reading may yet make a pattern, and what its values mean.
  bool lone_point_ = false;
  Meanings meanings_;
};

Scanner::Scanner(Schema schema, Limits limits)
    : parser_(std::make_unique<Parser>(std::move(schema), limits)) {}

Scanner::~Scanner() = default;

Batch Scanner::feed(std::string_view piece, bool last) { return parser_->feed(piece, last); }

const Failure& Scanner::failure() const { return parser_->failure; }

}  // namespace trodden::xml
