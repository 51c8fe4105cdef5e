// Takes points and a few named elements out of XML of any size, on expat and in flat memory.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trodden::xml {

// What to take. Names are matched in lower case and without a prefix, for writers get both wrong.
struct Schema {
  // Each of these begins a row, in which an attribute or a descendant fills one of the columns.
  std::set<std::string> points;
  std::map<std::string, size_t> readings;
  size_t columns = 0;
  size_t time_column = 0;  // It holds RFC 3339 times. The others hold numbers.
  // Outside points, `containers` are reported at their start, and `texts` with all the text in
  // them.
  std::set<std::string> containers, texts;
};

struct Limits {
  size_t depth, names, tag_bytes, text_bytes;
};

struct Element {
  std::string name;
  std::string parent;  // Empty unless it is one of the containers.
  std::string text;
  std::vector<std::pair<std::string, std::string>> attributes;
  size_t row;  // How many of the batch's points come before it.
};

struct Column {
  std::vector<double> values;  // One a row, NaN where absent; or empty if no row has the reading.
  // The row and the text of each cell that is spelled in any but the plainest way.
  std::vector<std::pair<size_t, std::string>> unparsed;
};

// The points and the elements that were completed by one piece of a document.
struct Batch {
  size_t rows = 0;
  std::vector<Column> columns;
  std::vector<Element> elements;
};

enum class Cause { none, syntax, entities, depth, names, tag_bytes, text_bytes };

struct Failure {
  Cause cause = Cause::none;
  size_t line = 0;
  std::string message;  // Expat's, for a fault of syntax.
};

// Reads one document. It expands no entity and opens no other file.
class Scanner {
 public:
  Scanner(Schema schema, Limits limits);
  ~Scanner();

  // The pieces are UTF-8, and may be cut anywhere. After a failure, further pieces are ignored.
  Batch feed(std::string_view piece, bool last);
  const Failure& failure() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace trodden::xml
