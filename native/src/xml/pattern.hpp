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
  static constexpr size_t kLongestValue = 256;

  // `point` is one whole element after any white space, in which expat found only plain values.
  // There is no pattern if it has more than tags and values, or a value is spelled unusually.
  static std::optional<Pattern> of(std::string_view point, const Meanings& meanings) {
    if (point.find_first_of("!?&") != point.npos) return std::nullopt;
    Pattern pattern;
    size_t taken = 0;
    for (size_t at = 1; at < point.size(); ++at) {
      const bool attribute = point.substr(0, at).ends_with("=\"");
      if (!attribute && point[at - 1] != '>') continue;
      const std::string_view value = point.substr(at, plain_length(point.substr(at)));
      if (trimmed(value).empty() || point[at + value.size()] != (attribute ? '"' : '<')) continue;
      pattern.markup_.emplace_back(point.substr(taken, at - taken));
      taken = at += value.size();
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

  // If the text begins with such a point, removes it and calls set(column, value) for its readings.
  template <class Set>
  bool take(std::string_view& text, Set set) {
    std::string_view rest = text;
    for (size_t k = 0;; ++k) {
      if (!rest.starts_with(markup_[k])) return false;
      rest.remove_prefix(markup_[k].size());
      if (k == values_.size()) break;
      values_[k] = rest.substr(0, plain_length(rest.substr(0, kLongestValue)));
      rest.remove_prefix(values_[k].size());
    }
    for (size_t k = 0; k < values_.size(); ++k) {
      if (meanings_[k]) set(*meanings_[k], values_[k]);
    }
    text = rest;
    return true;
  }

  size_t lines() const { return lines_; }

 private:
  std::vector<std::string> markup_;  // before each value, and after the last
  Meanings meanings_;
  std::vector<std::string_view> values_;  // room for those of the point that is being matched
  size_t lines_ = 0;
};

}  // namespace trodden::xml
