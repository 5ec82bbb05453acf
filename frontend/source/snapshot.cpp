#include "frontend/source/snapshot.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "frontend/source/lexer.h"

namespace hone::frontend {

const Snapshot::File& Snapshot::read(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return files_[path];
  if (const std::uintmax_t size = std::filesystem::file_size(path, error); !error && size > max_source_bytes)
    fail({path}, "a header has at most {} MiB", max_source_bytes >> 20);
  const std::string canonical = std::filesystem::canonical(path, error);
  const std::ifstream stream(path, std::ios::binary);
  if (error || !stream) return files_[path];
  std::shared_ptr<const std::string>& bytes = by_canonical_path_[canonical];
  if (!bytes) {
    std::ostringstream content;
    content << stream.rdbuf();
    bytes = std::make_shared<const std::string>(std::move(content).str());
  }
  return files_[path] = {canonical, bytes};
}

}  // namespace hone::frontend
