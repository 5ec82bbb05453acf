// The limits that a container puts on this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace hone::backend {

/// The folders of this process's control group and of those above it, in both versions of the interface, as
/// far as they are mounted. `root` is where /proc and /sys lie.
std::vector<std::filesystem::path> control_groups(std::string_view controller,
                                                  const std::filesystem::path& root);

/// The number after the first `label` in a file. None for "max" and -1, which mean no limit.
std::optional<std::size_t> number_in(const std::filesystem::path& file, std::string_view label = "");

/// Bytes that the host can give without swapping.
std::size_t free_host_memory(const std::filesystem::path& root = "/");
/// As many of those as this process can have without being killed.
std::size_t available_host_memory(const std::filesystem::path& root = "/");

}  // namespace hone::backend
