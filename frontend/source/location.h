// Where something was written, for messages.
#pragma once

#include <fmt/format.h>
#include <hone/error.h>

#include <string>

namespace hone::frontend {

struct Location {
  /// The file as the user named it, or a description of text that came from the host.
  std::string file;
  /// 0 for text from the host.
  int line = 0;

  std::string describe() const { return line == 0 ? file : fmt::format("{}:{}", file, line); }
};

template <class Failure = SourceError, class... Args>
[[noreturn]] void fail(const Location& where, fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(where.describe() + ": " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hone::frontend
