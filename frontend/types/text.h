// The one way from bytes to text. Header-only, because the `hone` program needs it as the library does.
#pragma once

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace hone::detail {

struct Text {
  /// Without a byte order mark. It may hold bytes that are not UTF-8, as a comment in Latin-1 does.
  std::string_view content;
  bool has_byte_order_mark = false;
  /// If the bytes are no 8-bit text, why, and the remedy.
  std::string problem;
};

inline Text read_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return {.problem = "the text is UTF-16; save it as UTF-8"};
  // Parsers and compilers would take it for the end, and ignore the rest.
  if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
    return {.problem =
                fmt::format("line {} has a zero byte (NUL), so this is binary or UTF-16; give UTF-8 text",
                            1 + std::ranges::count(bytes.substr(0, zero), '\n'))};
  }
  const bool has_mark = utf8::starts_with_bom(bytes);
  return {bytes.substr(has_mark ? sizeof utf8::bom : 0), has_mark};
}

/// With a `?` for each sequence that is not UTF-8.
inline std::string valid_utf8(std::string_view text) { return utf8::replace_invalid(text, '?'); }

/// The code points of that.
inline std::u32string characters_of(std::string_view text) { return utf8::utf8to32(valid_utf8(text)); }

}  // namespace hone::detail
