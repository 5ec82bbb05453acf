// Devices, dtypes and tensors, from C's structs and back.
#pragma once

#include "engine/capi/status.h"
#include "frontend/types/dlpack.h"

namespace hone::capi {

/// A dtype, and its size: 0 for `void`.
struct Element {
  DType dtype = DType::opaque;
  std::uint16_t size = 0;
};

/// For all but hone's own dtypes.
Element other_element(hone_dtype dtype, bool may_be_void);

/// Throws ArgumentError.
inline Element element_from(hone_dtype dtype, bool may_be_void = false) {
  const DType known = detail::dlpack::find_dtype(dtype.code, dtype.bits);
  if (known == DType::opaque || dtype.lanes != 1) [[unlikely]]
    return other_element(dtype, may_be_void);
  return {known, static_cast<std::uint16_t>(dtype.bits / 8)};
}

/// Of a number that has at most 8 bytes. A signed integer's are extended, and a bool's are 0 or 1.
std::uint64_t bits_at(const void* bytes, Element element);

[[noreturn]] void refuse_device(hone_device device);

/// Throws ArgumentError.
inline Device device_from(hone_device device) {
  const std::optional<Device> found = detail::dlpack::find_device(device.device_type, device.device_id);
  if (!found) [[unlikely]]
    refuse_device(device);
  return *found;
}

hone_dtype to_c(DType dtype, std::size_t item_size);
inline hone_device to_c(Device device) { return device.is_cuda() ? hone_cuda(device.index) : hone_cpu(); }
/// It refers to the shape and the strides of `tensor`.
hone_tensor to_c(const Tensor& tensor);

}  // namespace hone::capi
