#include "frontend/types/dlpack.h"

#include <fmt/format.h>
#include <hone/error.h>

#include "frontend/types/layout.h"

namespace hone::detail {
namespace {

DType dtype_from(const DLFields& fields) {
  if (fields.lanes != 1) {
    throw ArgumentError(
        fmt::format("a DLPack tensor has {} lanes in each element; make them a dimension", fields.lanes));
  }
  const DType dtype =
      dlpack::find_dtype(static_cast<unsigned>(fields.code), static_cast<unsigned>(fields.bits));
  if (dtype != DType::opaque) return dtype;
  throw ArgumentError(
      fmt::format("hone has no dtype for DLPack's type code {} with {} bits; convert the tensor, or view it "
                  "as integers",
                  fields.code, fields.bits));
}

Device device_from(const DLFields& fields) {
  if (const std::optional<Device> device = dlpack::find_device(fields.device_type, fields.device_id))
    return *device;
  throw ArgumentError(
      fmt::format("a DLPack tensor is on device {} of device type {}; move it to the CPU or a CUDA GPU",
                  fields.device_id, fields.device_type));
}

}  // namespace

ArgumentData from_dlpack(const DLFields& fields) {
  const DType dtype = dtype_from(fields);
  return dlpack::tensor_of(fields, dtype, static_cast<std::uint16_t>(size_of(dtype)));
}

ArgumentData dlpack::tensor_of(const DLFields& fields, DType dtype, std::uint16_t item_size) {
  const Device device = device_from(fields);
  if (fields.rank < 0 || fields.rank > max_rank) {
    throw ArgumentError(
        fmt::format("a DLPack tensor has {} dimensions; hone takes 0 to {}", fields.rank, max_rank));
  }
  const auto rank = static_cast<std::uint8_t>(fields.rank);
  if (rank > 0 && fields.shape == nullptr) {
    throw ArgumentError(fmt::format("a DLPack tensor of {} dimensions has a null shape", rank));
  }
  // DLPack lets a scalar's shape be null, which to ArgumentData would mean one dimension.
  static constexpr std::int64_t no_dimensions = 0;
  const std::int64_t* const shape = rank == 0 ? &no_dimensions : fields.shape;
  const std::size_t stride_count = fields.strides == nullptr ? 0 : rank;
  const std::int64_t size =
      check_layout(fields.data, item_size, {shape, rank}, {fields.strides, stride_count});

  std::uint64_t address = 0;
  if (__builtin_add_overflow(reinterpret_cast<std::uintptr_t>(fields.data), fields.byte_offset, &address)) {
    throw ArgumentError(
        fmt::format("a DLPack tensor's byte_offset, {}, leads outside memory", fields.byte_offset));
  }
  return {{ArgumentData::Kind::tensor, dtype, rank, false, device, item_size},
          address,
          size,
          shape,
          fields.strides,
          footprint_of(address, item_size, size, {shape, rank}, {fields.strides, stride_count})};
}

}  // namespace hone::detail
