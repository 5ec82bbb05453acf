#include "engine/trial/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "cache/files.h"

namespace hone::trial {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& file) { return cache::read_file(file, 1 << 20).bytes; }

/// The number after the first `label` in a file. None for "max" and -1, which mean no limit.
std::optional<std::size_t> number_in(const fs::path& file, std::string_view label = "") {
  const std::string text = text_of(file);
  std::size_t start = text.find(label);
  if (start != std::string::npos) start = text.find_first_not_of(' ', start + label.size());
  if (start == std::string::npos) return std::nullopt;
  std::size_t number = 0;
  if (std::from_chars(&text[start], text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

/// The folders of this process's control group and of all above it, in both versions of the interface.
std::vector<fs::path> control_groups(const fs::path& root, const std::string& controller) {
  const std::string membership = '\n' + text_of(root / "proc/self/cgroup");
  std::vector<fs::path> folders;
  const auto add = [&](fs::path folder, const std::string& label) {
    folders.push_back(folder);
    const std::size_t line = membership.find(label);
    if (line == std::string::npos) return;
    const std::size_t start = line + label.size();
    for (const fs::path& part : fs::path(membership.substr(start, membership.find('\n', start) - start))) {
      folders.push_back(folder /= part);
    }
  };
  add(root / "sys/fs/cgroup", "\n0::/");
  add(root / "sys/fs/cgroup" / controller, controller + ":/");
  return folders;
}

}  // namespace

std::size_t available_host_memory(const fs::path& root) {
  const auto kibibytes = number_in(root / "proc/meminfo", "MemAvailable:");
  std::size_t available = kibibytes
                              ? *kibibytes * 1024
                              : static_cast<std::size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const fs::path& group : control_groups(root, "memory")) {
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

int usable_cores(const fs::path& root) {
  cpu_set_t allowed;
  auto cores = static_cast<std::size_t>(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                            ? CPU_COUNT(&allowed)
                                            : sysconf(_SC_NPROCESSORS_ONLN));
  const auto apply = [&](std::optional<std::size_t> quota, std::optional<std::size_t> period) {
    if (quota && period && *period != 0) cores = std::min(cores, (*quota + *period - 1) / *period);
  };
  for (const fs::path& group : control_groups(root, "cpu,cpuacct")) {
    apply(number_in(group / "cpu.max"), number_in(group / "cpu.max", " "));
    apply(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  return std::max(1, static_cast<int>(cores));
}

}  // namespace hone::trial
