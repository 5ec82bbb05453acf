// From `hone_arg`s to the arguments of a launch.
#pragma once

#include <memory_resource>

#include "engine/capi/handles.h"
#include "engine/capi/types.h"

namespace hone::capi {

using detail::ArgumentData;

/// Sets a tensor that is row-major without gaps and not empty, or returns false. It does what
/// `dlpack::tensor_of` does for any tensor, in a fraction of the instructions. `rank` is its `ndim`,
/// and a constant spares the loop.
[[gnu::always_inline]] inline bool read_packed(const hone_tensor& given, int rank, bool readonly,
                                               ArgumentData& argument) {
  // With these bounds, no count of bytes and no address overflows.
  constexpr int size_bits = 56, address_bits = 62;
  const DType dtype = detail::dlpack::find_dtype(given.dtype.code, given.dtype.bits);
  const auto device = detail::dlpack::find_device(given.device.device_type, given.device.device_id);
  const auto data = reinterpret_cast<std::uintptr_t>(given.data);
  if (rank < 1 || rank > max_rank || dtype == DType::opaque || given.dtype.lanes != 1 || !device ||
      data == 0 || (data | given.byte_offset) >> address_bits != 0 || given.shape == nullptr)
    return false;
  std::int64_t size = 1;
  std::uint64_t buckets = 0;
  for (int axis = rank, shift = 0; axis-- > 0; shift += 6) {
    const std::int64_t dimension = given.shape[axis];
    if (dimension <= 0 || (given.strides != nullptr && given.strides[axis] != size) ||
        __builtin_mul_overflow(size, dimension, &size))
      return false;
    buckets |= detail::bucket_of(dimension) << shift;
  }
  if (size >> size_bits != 0) return false;
  const auto item_size = static_cast<std::uint16_t>(given.dtype.bits / 8);
  argument.type = {
      ArgumentData::Kind::tensor, dtype, static_cast<std::uint8_t>(rank), readonly, *device, item_size};
  argument.bits = data + given.byte_offset;
  argument.size = size;
  argument.shape = rank == 1 ? nullptr : given.shape;
  argument.strides = nullptr;
  argument.footprint = detail::Footprint::of(argument.bits, item_size, buckets, 0, size);
  return true;
}

/// Sets any argument that is no group, or returns false. Throws ArgumentError.
bool read_rare(const hone_arg& given, ArgumentData& argument);

/// The same, with the usual kinds inline. It sets only the fields that the kind uses.
[[gnu::always_inline]] inline bool read_single(const hone_arg& given, ArgumentData& argument) {
  const auto set = [&](const auto& value) { new (&argument) Argument(value); };
  const bool readonly = given.flags != 0;
  if (given.flags > HONE_ARG_READONLY) [[unlikely]]
    return read_rare(given, argument);
  switch (given.kind) {
    case HONE_ARG_INT: set(given.as.i); return true;
    case HONE_ARG_UINT: set(given.as.u); return true;
    case HONE_ARG_FLOAT: set(given.as.f); return true;
    case HONE_ARG_DOUBLE: set(given.as.d); return true;
    case HONE_ARG_BOOL: set(given.as.u != 0); return true;
    case HONE_ARG_NULL: set(nullptr); return true;
    case HONE_ARG_POINTER: {
      const Element element = element_from(given.dtype, true);
      set(given.as.pointer);
      argument.type = {ArgumentData::Kind::pointer, element.dtype, 1, readonly, {}, element.size};
      return true;
    }
    case HONE_ARG_BUFFER:
      if (given.as.buffer == nullptr) break;
      argument = given.as.buffer->argument;
      if (readonly) argument.type.readonly = true;
      return true;
    case HONE_ARG_TENSOR:
      if (const hone_tensor* tensor = given.as.tensor;
          tensor != nullptr && (tensor->ndim == 1 ? read_packed(*tensor, 1, readonly, argument)
                                                  : read_packed(*tensor, tensor->ndim, readonly, argument)))
        return true;
      break;
    default: break;
  }
  return read_rare(given, argument);
}

/// Any arguments, with their fields and items. It lives on the stack, and allocates nothing for a call that
/// is within the limits.
class Arguments {
 public:
  /// An ArgumentError begins with `owner`, and says which of `array` is wrong.
  Arguments(std::string_view owner, const hone_arg* first, std::size_t count, const char* array = "args");

  std::span<const Argument> list() const { return list_; }

 private:
  std::span<const Argument> read_items(std::span<const hone_arg> items, int depth);
  Argument read(const hone_arg& given, int depth);
  Argument read_member(std::span<const hone_arg> members, std::size_t index, bool is_field, int depth);
  template <class T>
  T* reserve(std::size_t count);

  /// Enough for the most arguments, each of them a field, and for a third as many groups.
  std::array<std::byte, detail::max_arguments * 4 / 3 * sizeof(NamedArgument)> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::size_t members_ = 0;
  /// Once one has failed: the way to it.
  std::string path_;
  std::span<const Argument> list_;
};

}  // namespace hone::capi
