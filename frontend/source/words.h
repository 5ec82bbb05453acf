// Sets of words.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>

namespace hone::frontend {

using Words = std::set<std::string, std::less<>>;

/// Words whose text lives elsewhere, as in a unit's tokens.
using Names = std::unordered_set<std::string_view>;

/// A fixed set, written as one literal with spaces between its words.
class WordList {
 public:
  explicit WordList(std::string_view words) {
    for (std::size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
      end = std::min(words.find(' ', begin), words.size());
      words_.insert(words.substr(begin, end - begin));
    }
  }

  bool has(std::string_view word) const { return words_.contains(word); }

 private:
  Names words_;
};

inline bool begins_with_any(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

}  // namespace hone::frontend
