// The layout of DLPack 1.x, as far as a consumer reads it. Distributions' headers predate most of it.
#pragma once

#include <cstdint>

namespace hone::python::dlpack {

struct Version {
  std::uint32_t major, minor;
};

struct Tensor {
  void* data;
  struct {
    std::int32_t device_type, device_id;
  } device;
  std::int32_t ndim;
  struct {
    std::uint8_t code, bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Versioned {
  static constexpr std::uint64_t is_readonly = 1, is_copy = 2;

  Version version;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

/// What `__dlpack_c_exchange_api__` holds. Each function returns 0, or sets Python's error.
struct Exchange {
  Version version;
  const Exchange* older;
  void* allocate;
  int (*export_owned)(void* object, Versioned** tensor);
  void* import;
  /// May be null. What it gives has no flags, and lasts until Python next runs.
  int (*export_borrowed)(void* object, Tensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

}  // namespace hone::python::dlpack
