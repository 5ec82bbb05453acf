// The working memory of a launch.
#pragma once

#include <hone/settings.h>

#include "backends/device.h"

namespace hone::detail {

/// Memory for the work that this thread queues in `stream` while this lives: from the application's
/// allocator if there is one, else from the device's pool. Aligned to `alignment`, and not initialized.
class Scratch {
 public:
  static constexpr std::size_t alignment = 256;
  static std::uint64_t align(std::uint64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

  /// For 0 bytes the memory is null. Throws DeviceError if it cannot be had.
  Scratch(const Allocator& allocator, Device id, backend::Device& device, std::size_t bytes,
          backend::StreamHandle stream);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { release(); }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }

 private:
  void release() noexcept;

  const Allocator& allocator_;
  Device id_;
  backend::Device& device_;
  std::size_t bytes_;
  backend::StreamHandle stream_;
  void* memory_ = nullptr;
};

}  // namespace hone::detail
