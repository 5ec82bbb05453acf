#include <fmt/format.h>
#include <hone/buffer.h>
#include <hone/error.h>

#include "backends/registry.h"

namespace hone::detail {
namespace {

void check_size(std::size_t buffer_bytes, std::size_t other_bytes, std::string_view other) {
  if (buffer_bytes == other_bytes) return;
  throw ArgumentError(fmt::format("the Buffer has {} bytes and the {} has {}; they must be equal",
                                  buffer_bytes, other, other_bytes));
}

}  // namespace

Memory::Memory(Device device, std::size_t count, std::size_t item_size) : device_(device) {
  backend::Device& backend = backend::open_device(device);
  if (count == 0) return;
  void* memory = count <= PTRDIFF_MAX / item_size ? backend.allocate(count * item_size) : nullptr;
  if (memory == nullptr) {
    throw DeviceError(
        fmt::format("{} has no room for {} elements of {} bytes", to_string(device), count, item_size));
  }
  data_ = {memory, {&backend}};
  bytes_ = count * item_size;
  footprint_ =
      Footprint::of(reinterpret_cast<std::uintptr_t>(memory), item_size, static_cast<std::int64_t>(count));
  backend.fill(memory, 0, bytes(), nullptr);
  // Streams that do not wait for the default one must see the zeros too.
  backend.synchronize(nullptr);
}

void Memory::Release::operator()(void* memory) const {
  static_cast<backend::Device*>(backend)->release(memory);
}

void Memory::write(const void* host, std::size_t bytes, const Stream& stream) {
  check_size(bytes_, bytes, "range");
  if (bytes > 0) backend::open_device(device_).upload(data(), host, bytes, stream.handle());
}

void Memory::read(void* host, std::size_t bytes, const Stream& stream) const {
  check_size(bytes_, bytes, "range");
  download(host, data(), bytes, device_, stream);
}

void download(void* host, const void* from, std::size_t bytes, Device device, const Stream& stream) {
  if (bytes > 0) backend::open_device(device).download(host, from, bytes, stream.handle());
}

Tensor Memory::check_whole(const Tensor& view) const {
  check_size(bytes_, static_cast<std::size_t>(view.size()) * view.item_size(), "view");
  return view;
}

}  // namespace hone::detail
