// A device spells each point like the last one, but for its values. So once expat has read a point,
// those that repeat its markup byte for byte need no parsing: they are as well formed as it is, and
// their values mean the same.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trodden::xml {

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// How many of the first characters stand for themselves, both in a text and in an attribute.
inline size_t plain_length(std::string_view text) {
  static constexpr auto kPlain = [] {
    std::array<bool, 256> plain{};
    for (int letter = ' '; letter <= '~'; ++letter) plain[letter] = true;
    for (const int letter : std::string_view("<>&\"']")) plain[letter] = false;
    return plain;
  }();
  size_t length = 0;
  while (length < text.size() && kPlain[static_cast<unsigned char>(text[length])]) ++length;
  return length;
}

// For each value of a point that is not blank, in order, the column that it fills.
using Meanings = std::vector<std::optional<size_t>>;

class Pattern {
 public:
  // `point` is one whole element after any white space, which expat found well formed. There is no
  // pattern if it has more than tags and values, or if a value is neither plain nor blank.
  static std::optional<Pattern> of(std::string_view point, const Meanings& meanings) {
    if (point.find_first_of("!?&") != point.npos) return std::nullopt;
    constexpr std::string_view kOpeners = "\"'>";
    Pattern pattern;
    size_t taken = 0;
    // An attribute's value runs from a quote to its like, and a text from `>` to `<`.
    for (size_t open = point.find_first_of(kOpeners); open < point.size() - 1;) {
      const size_t close = point.find(point[open] == '>' ? '<' : point[open], open + 1);
      if (close == point.npos) return std::nullopt;
      const std::string_view value = point.substr(open + 1, close - open - 1);
      if (!trimmed(value).empty()) {
        if (plain_length(value) < value.size()) return std::nullopt;
        pattern.markup_.emplace_back(point.substr(taken, open + 1 - taken));
        taken = close;
      }
      open = point.find_first_of(kOpeners, close + 1);
    }
    if (pattern.markup_.size() != meanings.size()) return std::nullopt;
    pattern.markup_.emplace_back(point.substr(taken));
    pattern.meanings_ = meanings;
    pattern.values_.resize(meanings.size());
    for (size_t at = 0; at < point.size(); ++at) {
      pattern.lines_ += point[at] == '\n' || (point[at] == '\r' && point[at + 1] != '\n');
    }
    return pattern;
  }

  // The size of such a point at the start of the text, or 0 if there is none. Calls
  // set(column, value) for its readings.
  template <class Set>
  size_t match(std::string_view text, Set set) {
    std::string_view rest = text;
    for (size_t k = 0;; ++k) {
      if (!rest.starts_with(markup_[k])) return 0;
      rest.remove_prefix(markup_[k].size());
      if (k == values_.size()) break;
      values_[k] = rest.substr(0, plain_length(rest));
      rest.remove_prefix(values_[k].size());
    }
    for (size_t k = 0; k < values_.size(); ++k) {
      if (meanings_[k]) set(*meanings_[k], values_[k]);
    }
    return text.size() - rest.size();
  }

  size_t lines() const { return lines_; }

 private:
  std::vector<std::string> markup_;  // before each value, and after the last
  Meanings meanings_;
  std::vector<std::string_view> values_;  // room for those of the point that is being matched
  size_t lines_ = 0;
};

}  // namespace trodden::xml
