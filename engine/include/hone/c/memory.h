// Part of <hone/c.h>: devices, streams and memory, for programs that do not call CUDA themselves.
#ifndef HONE_C_MEMORY_H
#define HONE_C_MEMORY_H

#include <hone/c/types.h>

// NOLINTBEGIN(modernize-use-using): this is C
typedef struct hone_stream hone_stream;
typedef struct hone_buffer hone_buffer;
// NOLINTEND(modernize-use-using)

/// The GPUs that this process can use: 0 without a driver, or in a build without CUDA.
HONE_C_API hone_status hone_cuda_device_count(int32_t* count);
/// The GPU whose memory `pointer` is in; the CPU for any other address.
HONE_C_API hone_status hone_device_of(const void* pointer, hone_device* device);
/// Waits for the work that is queued in a stream of `device`. Fails if that work did.
HONE_C_API hone_status hone_synchronize(hone_device device, struct CUstream_st* stream);

/// A new stream, which does not wait for the default one. For the CPU, it stands for the default stream.
HONE_C_API hone_status hone_stream_create(hone_device device, hone_stream** stream);
/// What the other functions, and CUDA's, take for it.
HONE_C_API struct CUstream_st* hone_stream_get(const hone_stream* stream);
HONE_C_API void hone_stream_destroy(hone_stream* stream);

/// `count` elements, aligned to 256 bytes, with all bits zero.
HONE_C_API hone_status hone_buffer_create(hone_device device, hone_dtype dtype, size_t count,
                                          hone_buffer** buffer);
/// All of it, in one dimension; null for null. It lasts as long as the buffer.
HONE_C_API const hone_tensor* hone_buffer_tensor(const hone_buffer* buffer);
/// Both copy `bytes` bytes, from the byte `offset` of the buffer on. They are ordered in `stream`, and
/// complete when they return.
HONE_C_API hone_status hone_buffer_write(hone_buffer* buffer, size_t offset, const void* host, size_t bytes,
                                         struct CUstream_st* stream);
HONE_C_API hone_status hone_buffer_read(const hone_buffer* buffer, size_t offset, void* host, size_t bytes,
                                        struct CUstream_st* stream);
/// On a GPU, it waits for the work that is queued.
HONE_C_API void hone_buffer_destroy(hone_buffer* buffer);

#endif
