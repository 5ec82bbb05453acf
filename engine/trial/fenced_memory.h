// Memory for a trial, placed so that a stray write is seen however far it goes.
//
//   addresses := fence, unused bytes, used bytes, fence
//
// A write to a fence faults, and the unused bytes are watched.
#pragma once

#include <cstddef>

#include "backends/device.h"

namespace hone::trial {

/// All work is ordered in the stream, which must outlive this. Failures throw DeviceError.
class FencedMemory {
 public:
  FencedMemory(backend::Device& device, backend::StreamHandle stream) : device_(device), stream_(stream) {}
  FencedMemory(FencedMemory&&) = default;
  ~FencedMemory() { release(); }

  /// Makes `data` that many bytes, a multiple of `Layout::alignment`. False if the device has no room.
  bool resize(std::size_t bytes);
  std::byte* data() const { return static_cast<std::byte*>(block_.data.get()) + unused_; }
  /// Whether the unused bytes are as they were. If not, it mends them.
  bool check_unused();

 private:
  void release() noexcept;

  backend::Device& device_;
  backend::StreamHandle stream_;
  backend::FencedBlock block_;
  std::size_t unused_ = 0;
};

}  // namespace hone::trial
