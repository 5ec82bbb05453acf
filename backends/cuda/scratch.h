// Scratch memory, from a stream-ordered pool of hone's own: the default pool's settings are the
// application's.
#pragma once

#include <atomic>

#include "backends/cuda/context.h"

namespace hone::backend::cuda {

class ScratchPool {
 public:
  explicit ScratchPool(const Gpu& gpu) : gpu_(gpu) {}

  /// Null if the GPU has too little memory.
  void* acquire(std::size_t bytes, CUstream stream);
  void release(void* memory, CUstream stream) noexcept;

 private:
  CUmemoryPool pool();

  const Gpu& gpu_;
  /// Made at the first use. It belongs to no context, and lasts as long as the process.
  std::atomic<CUmemoryPool> pool_ = nullptr;
};

}  // namespace hone::backend::cuda
