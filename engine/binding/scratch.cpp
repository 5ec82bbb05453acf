#include "engine/binding/scratch.h"

#include <fmt/format.h>
#include <hone/error.h>

namespace hone::detail {

Scratch::Scratch(const ScratchSource& source, std::size_t bytes, backend::StreamHandle stream)
    : source_(source), bytes_(bytes), stream_(stream) {
  if (bytes == 0) return;
  const auto& [kernel_name, allocator, id, device] = source;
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
  if (source_.allocator.release) {
    source_.allocator.release(memory_, bytes_, source_.id, stream_);
  } else {
    source_.device.release_scratch(memory_, stream_);
  }
}

void ScratchSource::acquire(std::optional<Scratch>& scratch, std::uint64_t bytes, Request& request) const {
  try {
    scratch.emplace(*this, bytes, request.overrides.stream.handle());
  } catch (const DeviceError& error) {
    request.max_scratch = bytes - 1;
    request.scratch_failure = std::make_exception_ptr(DeviceError(kernel_name + ": " + error.what()));
  }
}

}  // namespace hone::detail
