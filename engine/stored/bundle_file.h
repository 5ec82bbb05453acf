// The file that `hone build` and `hone cache export` write.
#pragma once

#include <filesystem>
#include <string_view>

namespace hone::detail {

/// Its failures throw Error, and leave the file as it was.
class BundleFile {
 public:
  /// Refuses a wrong path before any work is spent on the bundle. It creates nothing that an interruption
  /// would leave behind.
  explicit BundleFile(std::filesystem::path path);

  void write(std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace hone::detail
