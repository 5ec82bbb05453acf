// A launch file as it is written: lines are only added, by any number of processes. docs/launch-files.md has
// the format.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "cache/format/digest.h"

namespace hone::detail {

/// Safe to use from many threads. Failures throw std::system_error.
class LaunchLog {
 public:
  /// Creates the file if need be. Throws ConfigError if it cannot be written, or is no launch file.
  explicit LaunchLog(const std::filesystem::path& file);

  /// Adds a line, whole or not at all, unless the file has it.
  void add(const std::string& line);
  /// Keeps bytes in the folder beside the file, once for each content. Returns their `reference_to`.
  std::string save(std::string_view bytes, std::string_view extension) const;
  /// How a line names a path: relative to the file's folder, unless the two share only the root.
  std::string reference_to(const std::filesystem::path& path) const;

  const std::filesystem::path& file() const { return file_; }

 private:
  /// Notes the lines that others have added. Returns whether the last lacks its end.
  bool catch_up(int descriptor);

  std::filesystem::path file_;
  /// These three are guarded by the KeyLock of the file's name.
  std::set<cache::Digest> lines_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t inode_ = 0;
};

}  // namespace hone::detail
