// What the stand-in reads from the code that it is asked to load.
#pragma once

#include <cuda.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hone::stand_in {

struct KernelImage {
  std::vector<std::size_t> parameter_sizes;
  int static_shared = 0;
  int max_threads = 1024;
  /// It has `__cluster_dims__`, and their size; zeros if they name none.
  bool needs_cluster = false;
  std::array<unsigned, 3> cluster{};
};

struct Image {
  /// 0 for PTX, which runs anywhere.
  int cc = 0;
  std::map<std::string, KernelImage> kernels;
  /// The sizes of its variables; known for PTX only.
  std::map<std::string, std::size_t> variables;
};

/// None unless `code` is a cubin or PTX. Like the driver, it is given no length.
std::optional<Image> read_image(const char* code);

}  // namespace hone::stand_in
