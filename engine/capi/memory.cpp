// Devices, streams and buffers.
#include <fmt/format.h>

#include "backends/registry.h"
#include "engine/capi/handles.h"
#include "engine/capi/types.h"

struct hone_stream {
  hone::Stream stream;
};

namespace hone::capi {
namespace {

/// Calls `copy(device, address)`, unless there are no bytes.
void copy_part(const hone_buffer* buffer, std::size_t offset, const void* host, std::size_t bytes,
               const auto& copy) {
  const detail::Memory& memory = need(buffer, "buffer").memory;
  if (offset > memory.bytes() || bytes > memory.bytes() - offset) {
    throw Misuse(fmt::format("the buffer has {} bytes, so it lacks {} from the offset {} on", memory.bytes(),
                             bytes, offset));
  }
  if (bytes == 0) return;
  if (host == nullptr) refuse_null("host");
  copy(backend::open_device(memory.device()), static_cast<std::byte*>(memory.data()) + offset);
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_cuda_device_count(int32_t* count) {
  return guarded(__func__, [&] { need(count, "count") = hone::cuda_device_count(); });
}

hone_status hone_device_of(const void* pointer, hone_device* device) {
  return guarded(__func__, [&] { need(device, "device") = to_c(hone::device_of(pointer)); });
}

hone_status hone_synchronize(hone_device device, CUstream_st* stream) {
  return guarded(__func__, [&] { hone::synchronize(device_from(device), stream); });
}

hone_status hone_stream_create(hone_device device, hone_stream** stream) {
  return guarded(__func__, [&] {
    hone_stream*& made = cleared(stream, "stream");
    made = new hone_stream{hone::Stream::create(device_from(device))};
  });
}

CUstream_st* hone_stream_get(const hone_stream* stream) {
  return stream != nullptr ? stream->stream.handle() : nullptr;
}

void hone_stream_destroy(hone_stream* stream) { delete stream; }

hone_status hone_buffer_create(hone_device device, hone_dtype dtype, size_t count, hone_buffer** buffer) {
  return guarded(__func__, [&] {
    hone_buffer*& made = cleared(buffer, "buffer");
    const Element element = element_from(dtype);
    hone::detail::Memory memory(device_from(device), count, element.size);
    const hone::detail::ArgumentData argument{
        .type = {hone::detail::ArgumentData::Kind::tensor, element.dtype, 1, false, memory.device(),
                 element.size},
        .bits = reinterpret_cast<std::uintptr_t>(memory.data()),
        .size = static_cast<int64_t>(count),
        .footprint = memory.footprint()};
    made = new hone_buffer{argument, {}, std::move(memory)};
    static constexpr int64_t packed = 1;
    made->tensor = {
        made->memory.data(), to_c(made->memory.device()), 1, dtype, &made->argument.size, &packed, 0};
  });
}

const hone_tensor* hone_buffer_tensor(const hone_buffer* buffer) {
  return buffer != nullptr ? &buffer->tensor : nullptr;
}

hone_status hone_buffer_write(hone_buffer* buffer, size_t offset, const void* host, size_t bytes,
                              CUstream_st* stream) {
  return guarded(__func__, [&] {
    copy_part(buffer, offset, host, bytes,
              [&](hone::backend::Device& device, void* part) { device.upload(part, host, bytes, stream); });
  });
}

hone_status hone_buffer_read(const hone_buffer* buffer, size_t offset, void* host, size_t bytes,
                             CUstream_st* stream) {
  return guarded(__func__, [&] {
    copy_part(buffer, offset, host, bytes,
              [&](hone::backend::Device& device, void* part) { device.download(host, part, bytes, stream); });
  });
}

void hone_buffer_destroy(hone_buffer* buffer) { delete buffer; }
