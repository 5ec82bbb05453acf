// Finds NVRTC and the headers that go with it, without loading anything.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hone::backend::cuda {

struct Toolkit {
  /// libnvrtc, with links resolved. Empty if there is none.
  std::filesystem::path library;
  /// They need not exist: a compile that misses a header then depends on its absence there.
  std::vector<std::string> include_folders;
  /// If there is no library, why, and the remedy.
  std::string problem;
};

/// Looks at HONE_NVRTC alone if that is set; else in CUDA_HOME, CUDA_PATH, LD_LIBRARY_PATH, the toolkit
/// that hone was built with, /usr/local/cuda and the system's folders. Relative paths are not followed,
/// so that an application and its workers find the same file.
Toolkit find_toolkit();

}  // namespace hone::backend::cuda
