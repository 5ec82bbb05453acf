// Which processes there are, and waiting for that to change.
#pragma once

#include <unistd.h>

#include <chrono>
#include <thread>
#include <vector>

#include "support/testing.h"

namespace hone::testing {

/// Empty if there is no such process.
inline std::string status_field(pid_t process, const std::string& name) {
  const std::string text = read_file("/proc/" + std::to_string(process) + "/status");
  const std::size_t label = text.find('\n' + name + ":\t");
  if (label == std::string::npos) return {};
  const std::size_t start = label + name.size() + 3;
  return text.substr(start, text.find('\n', start) - start);
}

/// Zombies included.
inline std::vector<pid_t> children_of(pid_t parent = getpid()) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (id > 0 && status_field(id, "PPid") == std::to_string(parent)) children.push_back(id);
  }
  return children;
}

/// Whether `condition` comes true within a time that only a hang would use up.
bool eventually(const auto& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace hone::testing
