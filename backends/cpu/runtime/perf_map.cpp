#include <cxxabi.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "backends/cpu/runtime/debug_object.h"

namespace hone::backend::cpu {
namespace {

/// perf shows the names of a map as they are, one for each line.
std::string readable(std::string name) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (plain) name = plain.get();
  std::ranges::replace(name, '\n', ' ');
  return name;
}

}  // namespace

void add_to_perf_map(const std::vector<PlacedFunction>& functions) {
  std::ostringstream lines;
  lines.imbue(std::locale::classic());
  for (const PlacedFunction& function : functions)
    lines << std::hex << function.address << ' ' << function.size << ' ' << readable(function.name) << '\n';

  // Anyone can foresee this name, and put a link or a pipe there. Other compilers in this process may write
  // the file too, so it is only appended to, in one piece.
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (file < 0) return;
  struct stat status{};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
      status.st_nlink == 1) {
    // A profile without names is no reason to fail a launch.
    [[maybe_unused]] const ssize_t written = write(file, lines.view().data(), lines.view().size());
  }
  close(file);
}

}  // namespace hone::backend::cpu
