#include "backends/control_groups.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <string>

namespace hone::backend {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& names, std::string_view name) {
  return ("," + names + ",").find("," + std::string(name) + ",") != std::string::npos;
}

/// This process's group in the hierarchy that has the controller; or, for "", in the unified one.
std::optional<fs::path> group_of(std::string_view controller, const fs::path& root) {
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> control_groups(std::string_view controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t separator = line.find(" - cgroup");
    if (separator == std::string::npos) continue;
    std::string ignored, top, place, type, options;
    std::istringstream(line) >> ignored >> ignored >> ignored >> top >> place;
    std::istringstream(line.substr(separator)) >> ignored >> type >> ignored >> options;
    const bool is_unified = type == "cgroup2";
    if (!is_unified && !lists(options, controller)) continue;
    const std::optional<fs::path> group = group_of(is_unified ? "" : controller, root);
    if (!group) continue;
    // A container may have only its own part of the hierarchy mounted.
    const fs::path below = group->lexically_relative(top);
    if (below.empty() || *below.begin() == "..") continue;
    fs::path folder = root / fs::path(place).relative_path();
    folders.push_back(folder);
    for (const fs::path& part : below) {
      if (part != ".") folders.push_back(folder /= part);
    }
  }
  return folders;
}

std::optional<std::size_t> number_in(const fs::path& file, std::string_view label) {
  std::string text;
  std::ifstream stream(file);
  std::getline(stream, text, '\0');
  std::size_t start = text.find(label);
  if (start != std::string::npos) start = text.find_first_not_of(' ', start + label.size());
  if (start == std::string::npos) return std::nullopt;
  std::size_t number = 0;
  if (std::from_chars(&text[start], text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

std::size_t free_host_memory(const fs::path& root) {
  if (const auto kibibytes = number_in(root / "proc/meminfo", "MemAvailable:")) return *kibibytes * 1024;
  return static_cast<std::size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

std::size_t available_host_memory(const fs::path& root) {
  std::size_t available = free_host_memory(root);
  for (const fs::path& group : control_groups("memory", root)) {
    const auto apply = [&](const char* limit_file, const char* usage_file, const std::string& prefix) {
      const auto limit = number_in(group / limit_file);
      if (!limit) return;
      // Cached file pages count as used, but are given up when memory is needed.
      const std::size_t cached = number_in(group / "memory.stat", prefix + "inactive_file").value_or(0) +
                                 number_in(group / "memory.stat", prefix + "active_file").value_or(0);
      const std::size_t usage = number_in(group / usage_file).value_or(0);
      available = std::min(available, *limit - std::min(*limit, usage - std::min(usage, cached)));
    };
    apply("memory.max", "memory.current", "\n");
    apply("memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_");
  }
  return available;
}

}  // namespace hone::backend
