#pragma once

#include <string_view>

namespace hone::cli {

/// Takes pieces from the front of a text, skipping the white space before each.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// What has not been taken.
  std::string_view rest() {
    advance(rest_.find_first_not_of(" \t\r\n"));
    return rest_;
  }

  bool take(std::string_view piece) {
    if (!rest().starts_with(piece)) return false;
    advance(piece.size());
    return true;
  }

  /// Takes all before the first of `stops`, or all that is left.
  std::string_view take_until(std::string_view stops) { return advance(rest().find_first_of(stops)); }

  /// Takes `count` characters, or all that is left, white space included.
  std::string_view advance(std::size_t count) {
    const std::string_view piece = rest_.substr(0, count);
    rest_.remove_prefix(piece.size());
    return piece;
  }

 private:
  std::string_view rest_;
};

}  // namespace hone::cli
