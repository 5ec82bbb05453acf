// Part of <hone/c.h>: statuses, devices, dtypes and tensors. The last three have the layouts and the numbers
// of DLPack's under other names, so that any release of its header may be included before or after this one.
#ifndef HONE_C_TYPES_H
#define HONE_C_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HONE_C_API extern "C" __attribute__((visibility("default")))
#else
#define HONE_C_API __attribute__((visibility("default")))
#endif

/// The number of elements in an array, which must not have decayed to a pointer.
#define HONE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/// `CUstream` and `cudaStream_t` both point to this. Null is the default stream, and the CPU's only one.
struct CUstream_st;

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, performance-enum-size): this is C

typedef int32_t hone_status;
enum {
  HONE_OK = 0,
  /// A kernel's file cannot be read, or its declaration or a directive is wrong.
  HONE_ERROR_SOURCE = 1,
  /// The compiler refused the kernel. The message holds its diagnostics.
  HONE_ERROR_COMPILE = 2,
  /// An argument of a kernel, or of one of these functions, is wrong. Nothing was launched.
  HONE_ERROR_ARGUMENT = 3,
  /// A config, an option or a setting is wrong, or no config suits the launch.
  HONE_ERROR_CONFIG = 4,
  /// A device, its driver or its compiler is missing or has failed.
  HONE_ERROR_DEVICE = 5,
  /// The mode `cached-only` forbids the compile or the tuning that a launch needs.
  HONE_ERROR_NOT_CACHED = 6,
  /// One of the caller's callbacks asked hone to stop.
  HONE_ERROR_STOPPED = 7,
  /// The host has no memory left.
  HONE_ERROR_MEMORY = 8,
  /// Anything else, such as a failure of the system or a fault in hone.
  HONE_ERROR_OTHER = 9
};

/// Why the last call that failed on this thread did so; "" if none has. It lasts until the next one fails.
HONE_C_API const char* hone_error_message(void);
/// The library's release, such as "0.2.0".
HONE_C_API const char* hone_version(void);

/// It grows with each release that adds to this interface, and nothing is ever changed or taken away.
#define HONE_C_REVISION 1
/// The library's. If it is lower than the header's, the library lacks the latest functions and fields.
HONE_C_API int32_t hone_c_revision(void);

/// DLPack's `DLDevice`. Its pinned memory (3) counts as the CPU's, and its managed memory (13) as a GPU's.
typedef struct hone_device {
  int32_t device_type;
  int32_t device_id;
} hone_device;
enum { HONE_DEVICE_CPU = 1, HONE_DEVICE_CUDA = 2 };

static inline hone_device hone_cpu(void) {
  const hone_device device = {HONE_DEVICE_CPU, 0};
  return device;
}
static inline hone_device hone_cuda(int32_t ordinal) {
  const hone_device device = {HONE_DEVICE_CUDA, ordinal};
  return device;
}

/// DLPack's `DLDataType`.
typedef struct hone_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} hone_dtype;

static inline hone_dtype hone_make_dtype(uint8_t code, uint8_t bits, uint16_t lanes) {
  const hone_dtype dtype = {code, bits, lanes};
  return dtype;
}

/// A struct or a vector type of 1 to 65,535 bytes: that many lanes of DLPack's opaque code.
static inline hone_dtype hone_opaque(size_t bytes) {
  return hone_make_dtype(3, 8, bytes <= UINT16_MAX ? bytes & UINT16_MAX : 0);
}

/// No type, as for a `void*`.
#define HONE_VOID hone_make_dtype(0, 0, 0)
#define HONE_BOOL hone_make_dtype(6, 8, 1)
#define HONE_I8 hone_make_dtype(0, 8, 1)
#define HONE_I16 hone_make_dtype(0, 16, 1)
#define HONE_I32 hone_make_dtype(0, 32, 1)
#define HONE_I64 hone_make_dtype(0, 64, 1)
#define HONE_U8 hone_make_dtype(1, 8, 1)
#define HONE_U16 hone_make_dtype(1, 16, 1)
#define HONE_U32 hone_make_dtype(1, 32, 1)
#define HONE_U64 hone_make_dtype(1, 64, 1)
/// hone takes these two for `hone_opaque(16)`.
#define HONE_I128 hone_make_dtype(0, 128, 1)
#define HONE_U128 hone_make_dtype(1, 128, 1)
#define HONE_F16 hone_make_dtype(2, 16, 1)
#define HONE_BF16 hone_make_dtype(4, 16, 1)
#define HONE_F32 hone_make_dtype(2, 32, 1)
#define HONE_F64 hone_make_dtype(2, 64, 1)
#define HONE_F8E4M3FN hone_make_dtype(10, 8, 1)
#define HONE_F8E4M3FNUZ hone_make_dtype(11, 8, 1)
#define HONE_F8E5M2 hone_make_dtype(12, 8, 1)
#define HONE_F8E5M2FNUZ hone_make_dtype(13, 8, 1)
#define HONE_F8E8M0FNU hone_make_dtype(14, 8, 1)
#define HONE_C64 hone_make_dtype(5, 64, 1)
#define HONE_C128 hone_make_dtype(5, 128, 1)

/// DLPack's `DLTensor`: a view of memory, which owns nothing.
typedef struct hone_tensor {
  void* data;
  hone_device device;
  /// From 0 to 8.
  int32_t ndim;
  hone_dtype dtype;
  const int64_t* shape;
  /// In elements; null for row-major.
  const int64_t* strides;
  /// From `data` to the element whose indices are all zero.
  uint64_t byte_offset;
} hone_tensor;

/// Row-major. It refers to `shape`.
static inline hone_tensor hone_make_tensor(void* data, hone_device device, hone_dtype dtype, int32_t ndim,
                                           const int64_t* shape) {
  const hone_tensor tensor = {data, device, ndim, dtype, shape, NULL, 0};
  return tensor;
}

/// Is called once, on any thread, when hone is done with a callback's context. That is at once if the
/// function that was given the callback fails. It may be null.
typedef void (*hone_release_fn)(void* context);

// NOLINTEND(modernize-use-using, modernize-use-nullptr, performance-enum-size)

#endif
