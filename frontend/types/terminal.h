// A line on standard error that is drawn over and over. Header-only, because the `hone` program needs it as
// the library does.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace hone::detail {

inline bool has_status_line() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

/// An empty one wipes it.
inline void draw_status_line(std::string line) {
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  // A line that wrapped could not be wiped.
  line.resize(std::min(line.size(), columns - 1));
  std::fputs(("\r\033[K" + line).c_str(), stderr);
}

}  // namespace hone::detail
