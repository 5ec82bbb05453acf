// The user's headers as they were when a kernel was loaded.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace hone::frontend {

/// Reads each path from the disk once, and answers from memory ever after. Copies share the bytes.
class Snapshot {
 public:
  struct File {
    /// Equal for two paths to one file.
    std::string canonical;
    /// Null if no regular file could be read there.
    std::shared_ptr<const std::string> bytes;
  };

  /// Throws SourceError for a file that is too large.
  const File& read(const std::string& path);

  /// By each path that was asked for, spelled as a compiler would join it.
  const std::map<std::string, File>& files() const { return files_; }

 private:
  std::map<std::string, File> files_;
  std::map<std::string, std::shared_ptr<const std::string>> by_canonical_path_;
};

}  // namespace hone::frontend
