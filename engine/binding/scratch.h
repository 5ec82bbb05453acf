// The working memory of a launch.
#pragma once

#include <hone/settings.h>

#include <optional>

#include "engine/binding/launch.h"

namespace hone::detail {

class Scratch;

/// Where the launches of one kernel or op on one device get their scratch.
struct ScratchSource {
  /// Leaves `scratch` empty if it cannot be had, and then changes `request` so that it resolves to a config
  /// that needs less, or throws why there was none.
  void acquire(std::optional<Scratch>& scratch, std::uint64_t bytes, Request& request) const;

  const std::string& kernel_name;
  const Allocator& allocator;
  Device id;
  backend::Device& device;
};

/// Memory for the work that this thread queues in `stream` while this lives: from the application's
/// allocator if there is one, else from the device's pool. Aligned to `alignment`, and not initialized.
class Scratch {
 public:
  static constexpr std::size_t alignment = 256;
  static std::uint64_t align(std::uint64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

  /// For 0 bytes the memory is null. Throws DeviceError if it cannot be had.
  Scratch(const ScratchSource& source, std::size_t bytes, backend::StreamHandle stream);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { release(); }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }

 private:
  void release() noexcept;

  const ScratchSource& source_;
  std::size_t bytes_;
  backend::StreamHandle stream_;
  void* memory_ = nullptr;
};

}  // namespace hone::detail
