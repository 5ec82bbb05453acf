#include "engine/binding/scratch.h"

#include <fmt/format.h>
#include <hone/error.h>

namespace hone::detail {

Scratch::Scratch(const Allocator& allocator, Device id, backend::Device& device, std::size_t bytes,
                 backend::StreamHandle stream)
    : allocator_(allocator), id_(id), device_(device), bytes_(bytes), stream_(stream) {
  if (bytes == 0) return;
  memory_ = allocator.acquire ? allocator.acquire(bytes, id, stream) : device.acquire_scratch(bytes, stream);
  if (memory_ == nullptr) {
    throw DeviceError(fmt::format("{} has no room for {} bytes of scratch memory",
                                  allocator.acquire ? "Settings::scratch" : to_string(id), bytes));
  }
  if (const auto address = reinterpret_cast<std::uintptr_t>(memory_); address % alignment != 0) {
    release();
    throw DeviceError(
        fmt::format("Settings::scratch gave {:#x}, which is not aligned to {} bytes", address, alignment));
  }
}

void Scratch::release() noexcept {
  if (memory_ == nullptr) return;
  if (allocator_.release) {
    allocator_.release(memory_, bytes_, id_, stream_);
  } else {
    device_.release_scratch(memory_, stream_);
  }
}

}  // namespace hone::detail
