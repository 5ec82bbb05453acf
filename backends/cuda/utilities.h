// Comparing and timing on the device, with the kernels of utilities.ptx.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backends/cuda/function.h"

namespace hone::backend::cuda {

/// The contracts are those of Device. Call each inside a Scope for the stream.
class Utilities {
 public:
  explicit Utilities(const Gpu& gpu) : gpu_(gpu) {}

  /// What comparing and timing need in one context, made as it is first needed.
  class Kit;
  /// While the result lives, calls on `stream` share it. Other calls each make their own.
  std::shared_ptr<Kit> keep_kit(CUstream stream);

  void prepare();
  bool equal(const void* left, const void* right, std::size_t bytes, CUstream stream);
  std::vector<double> time(int runs, const std::function<void()>& reset, const std::function<void()>& run,
                           bool cold, CUstream stream);

 private:
  /// Loaded on first use, since the driver has to compile it.
  const Library& library();
  std::shared_ptr<Kit> kit_for(CUstream stream);

  const Gpu& gpu_;
  std::mutex kits_mutex_;
  std::map<CUstream, std::weak_ptr<Kit>> kits_;
  std::mutex library_mutex_;
  std::optional<Library> library_;
  /// Comparisons share one flag on the device.
  std::mutex flag_mutex_;
};

}  // namespace hone::backend::cuda
