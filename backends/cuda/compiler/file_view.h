// The files that NVRTC sees during one compile.
//
// NVRTC reports no dependencies, and puts headers from memory before those on disk. So the program's
// fopen, stat, mkstemp and getcwd are replaced (interpose.cpp), and NVRTC's calls of them come here:
//   - hone's headers appear in a folder that is on no disk, and so take their turn in the search;
//   - the files that the request holds take the place of the disk's;
//   - any other file is read once, and NVRTC is given the very bytes that are reported;
//   - a stat counts as a read, since it is all that NVRTC does to skip a `#pragma once` file;
//   - nothing exists at a relative path, so the working directory plays no part;
//   - a precompiled header (PCH), its prefix and NVRTC's scratch file for it are in memory.
#pragma once

#include <sys/stat.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "backends/builtin_headers.h"
#include "backends/held_files.h"

namespace hone::backend::cuda {

class FileView {
 public:
  static constexpr std::string_view builtin_folder = "/<built-in>";
  /// An empty header for every compile to include first, which shows whether NVRTC comes here.
  static constexpr std::string_view canary = "/<built-in>/hone-canary.h";
  /// The prefix of a PCH lies beside the source, so that its includes search the same folders.
  static constexpr std::string_view prefix_name = "hone-prefix.h";
  static constexpr std::string_view prefix_path = "/<built-in>/hone-prefix.h";
  static constexpr std::string_view pch_path = "/<built-in>/hone.pch";

  struct File {
    /// Why there is no regular file, as an errno; else 0.
    int error = 0;
    struct stat status{};
    std::string content;
    bool is_probe = false;
  };
  using Files = std::map<std::string, File, std::less<>>;

  FileView(const std::vector<BuiltinHeader>& builtins, std::span<const HeldFile> held);

  /// These two answer as fopen and stat do.
  std::FILE* open(const char* path) noexcept;
  int status(const char* path, struct stat* result) noexcept;
  /// Answers an fopen for writing. None if that is no concern of the view's.
  std::optional<std::FILE*> create(const char* path, const char* mode) noexcept;

  /// NVRTC takes the memory for a PCH from private mappings of an empty file, such as /tmp/edg0_1234. Another
  /// user could take that name first, or fill its disk. Mappings of /dev/zero do as well, and cost less.
  bool is_scratch(std::string_view path) const noexcept;
  static int open_scratch() noexcept;

  /// Puts these at `prefix_name` and `pch_path`. Both must outlive the view.
  void serve_pch(std::string_view prefix, int descriptor);
  /// What NVRTC had looked for when it began to write the PCH, or else all that it looked for.
  Files files_of_prefix() const { return files_of_prefix_.value_or(files_); }
  /// Looks for these files in NVRTC's place, which does not when it uses a PCH. If any of them is not as it
  /// was, returns false, and the view is of no more use.
  bool adopt(const Files& files);
  bool has_adopted() const { return has_adopted_; }

  bool canary_was_opened() const { return canary_was_opened_; }
  bool canary_was_examined() const { return canary_was_examined_; }

  /// Throws DeviceError if a file could not be served for a reason that may pass, such as an I/O error.
  std::vector<FileProbe> probes() const;

 private:
  /// Null if memory ran out.
  File* find(const char* path) noexcept;
  std::FILE* open_pch(const char* mode) const noexcept;
  File builtin(std::string_view path) const;
  static File in_memory(std::string_view text, std::size_t number);
  File read(const char* path) const;

  const std::vector<BuiltinHeader>& builtins_;
  HeldFiles held_;
  Files files_;
  std::optional<Files> files_of_prefix_;
  std::optional<File> prefix_;
  int pch_ = -1;
  bool has_adopted_ = false;
  bool ran_out_of_memory_ = false;
  bool canary_was_opened_ = false;
  bool canary_was_examined_ = false;
};

/// While it lives, this thread's fopen, stat, mkstemp and getcwd go to `view`, and its mmap to
/// `map_for_nvrtc`.
class Interposition {
 public:
  explicit Interposition(FileView& view);
  Interposition(const Interposition&) = delete;
  Interposition& operator=(const Interposition&) = delete;
  ~Interposition();
};

}  // namespace hone::backend::cuda
