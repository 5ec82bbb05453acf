// Whole files in and out, with no hang on what is not a file and no half-written result.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hone::cache {

struct FileContent {
  enum class Status : std::uint8_t {
    read,
    /// No regular file that this process may read is there.
    absent,
    /// One may be there, but it is too large or reading failed.
    failed,
  };
  Status status = Status::absent;
  std::string bytes;
  /// Of the file that was opened.
  struct stat facts{};
  /// Whether only this user and root can change it.
  bool is_private = false;
};

/// `flags` are added to those of `open`.
FileContent read_file(const std::string& path, std::size_t max_size, int flags = 0);

/// Puts a file at `path`, whatever was there; readers see all of it or none. Its folder must exist.
/// Throws std::system_error.
void replace_file(const std::string& path, std::string_view bytes);

/// Whether the process's limit allows a file of this size. Going past it raises a fatal signal.
bool file_size_is_allowed(std::size_t size);

}  // namespace hone::cache
