#include "engine/capi/types.h"

#include <fmt/format.h>

namespace hone::capi {

Element other_element(hone_dtype dtype, bool may_be_void) {
  if (dtype.code == detail::dlpack::opaque_code && dtype.bits == 8) {
    if (dtype.lanes == 0) throw ArgumentError("a struct must have from 1 to 65,535 bytes");
    return {DType::opaque, dtype.lanes};
  }
  if (dtype.code <= 1 && dtype.bits == 128 && dtype.lanes == 1) return {DType::opaque, 16};
  if (dtype.code == 0 && dtype.bits == 0 && dtype.lanes == 0) {
    if (may_be_void) return {};
    throw ArgumentError("the dtype is HONE_VOID, which has no size; give one such as HONE_F32");
  }
  if (dtype.lanes != 1) {
    throw ArgumentError(
        fmt::format("the dtype has {} lanes, and must have 1; for a vector type, make them a dimension or "
                    "use hone_opaque",
                    dtype.lanes));
  }
  throw ArgumentError(
      fmt::format("hone has no dtype for DLPack's type code {} with {} bits; convert the values, or view "
                  "them as integers",
                  dtype.code, dtype.bits));
}

std::uint64_t bits_at(const void* bytes, Element element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, element.size);
  if (element.dtype == DType::boolean) return bits != 0 ? 1 : 0;
  if (!is_signed_integer(element.dtype)) return bits;
  const int unused = 64 - 8 * element.size;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << unused) >> unused);
}

void refuse_device(hone_device device) {
  throw ArgumentError(
      fmt::format("there is no device {} of device type {}; use hone_cpu() or hone_cuda(ordinal)",
                  device.device_id, device.device_type));
}

hone_dtype to_c(DType dtype, std::size_t item_size) {
  if (dtype == DType::opaque) return item_size == 0 ? HONE_VOID : hone_opaque(item_size);
  return hone_make_dtype(static_cast<std::uint8_t>(detail::dlpack::code_of(dtype)),
                         static_cast<std::uint8_t>(8 * size_of(dtype)), 1);
}

hone_tensor to_c(const Tensor& tensor) {
  return {tensor.data(),
          to_c(tensor.device()),
          static_cast<std::int32_t>(tensor.shape().size()),
          to_c(tensor.dtype(), tensor.item_size()),
          tensor.shape().begin(),
          tensor.strides().begin(),
          0};
}

}  // namespace hone::capi
