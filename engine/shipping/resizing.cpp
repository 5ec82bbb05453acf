#include "engine/shipping/resizing.h"

#include <map>
#include <set>

namespace hone::detail {
namespace {

using frontend::shape_of;
using frontend::stride_of;

/// 384 GiB, which no GPU has.
constexpr double max_tensor_bytes = 0x1.8p38;

bool is_count(const ArgumentData& argument) {
  const DType dtype = argument.type.dtype;
  return argument.type.kind == ArgumentKind::number && (dtype == DType::i32 || dtype == DType::i64) &&
         static_cast<std::int64_t>(argument.bits) >= 0;
}

std::size_t rank_of(const ArgumentData& argument) {
  return argument.type.kind == ArgumentKind::tensor ? argument.type.rank : 0;
}

/// A flat tensor may hold a matrix, whose sizes only integers tell.
std::int64_t dimension_of(const ArgumentData& tensor, std::size_t axis, const Size& size,
                          std::int64_t value) {
  const std::int64_t old = shape_of(tensor, axis);
  if (old == size.value && !size.position)
    return !size.axis || *size.axis == tensor.type.rank - axis ? value : old;
  const bool is_flattened =
      size.position && tensor.type.rank == 1 && size.value > 1 && old > size.value && old % size.value == 0;
  std::int64_t scaled = 0;
  return is_flattened && !__builtin_mul_overflow(old / size.value, value, &scaled) ? scaled : old;
}

std::optional<Tensor> resized_tensor(const ArgumentData& tensor, std::uintptr_t address, const Size& size,
                                     std::int64_t value) {
  const std::size_t rank = tensor.type.rank;
  std::vector<std::int64_t> shape(rank), strides(rank);
  double bytes = tensor.type.item_size;
  for (std::size_t axis = rank; axis-- > 0;) {
    shape[axis] = dimension_of(tensor, axis, size, value);
    const bool is_packed = axis + 1 < rank && stride_of(tensor, axis) ==
                                                  stride_of(tensor, axis + 1) * shape_of(tensor, axis + 1);
    strides[axis] = is_packed ? strides[axis + 1] * shape[axis + 1] : stride_of(tensor, axis);
    bytes = std::max(bytes, std::abs(static_cast<double>(strides[axis])) * tensor.type.item_size) *
            static_cast<double>(std::max<std::int64_t>(shape[axis], 1));
    if (bytes > max_tensor_bytes) return std::nullopt;
  }
  return Tensor(reinterpret_cast<const void*>(address), tensor.type.dtype, tensor.type.item_size,
                tensor.type.readonly, shape, strides, tensor.type.device);
}

}  // namespace

std::vector<Size> sizes_of(std::span<const ArgumentData> arguments) {
  std::map<std::int64_t, std::set<std::size_t>> axes;
  for (const ArgumentData& argument : arguments) {
    for (std::size_t axis = 0; axis < rank_of(argument); ++axis)
      axes[shape_of(argument, axis)].insert(argument.type.rank - axis);
  }
  std::set<Size> sizes;
  for (const auto& [value, places] : axes) {
    sizes.insert({value});
    for (const std::size_t axis : places) {
      if (places.size() > 1) sizes.insert({value, axis});
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_count(arguments[i])) continue;
    const auto value = static_cast<std::int64_t>(arguments[i].bits);
    sizes.insert({{value}, {.value = value, .position = i}});
  }
  return {sizes.begin(), sizes.end()};
}

const std::vector<std::int64_t>& trial_values() {
  static const std::vector<std::int64_t> values = [] {
    std::set<std::int64_t> all;
    for (int doublings = 0; doublings < 33; ++doublings) {
      for (std::int64_t sixteenths = 17; sixteenths <= 32; ++sixteenths) {
        const std::int64_t value = (sixteenths << doublings) / 16;
        all.insert({value, std::max<std::int64_t>(value - 1, 1)});
      }
    }
    return std::vector(all.begin(), all.end());
  }();
  return values;
}

std::optional<HeldArguments> resized(std::span<const ArgumentData> arguments, const Size& size,
                                     std::int64_t value) {
  std::vector<ArgumentData> changed(arguments.begin(), arguments.end());
  // The arguments point into them.
  std::forward_list<Tensor> tensors;
  std::map<std::int64_t, std::int64_t> changes;
  if (!size.axis && !size.position) changes[size.value] = value;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentData& old = arguments[i];
    if (old.type.kind != ArgumentKind::tensor) continue;
    const auto tensor = resized_tensor(old, (i + 1) << 42, size, value);
    if (!tensor) return std::nullopt;
    changed[i] = std::bit_cast<ArgumentData>(Argument(tensors.emplace_front(*tensor)));
    if (const StructLayout* layout = old.described()) changed[i].describe(*layout);
    if (tensor->size() != old.size) changes.try_emplace(old.size, tensor->size());
    for (std::size_t axis = 0; axis < old.type.rank; ++axis) {
      if (tensor->strides()[axis] != stride_of(old, axis))
        changes.try_emplace(stride_of(old, axis), tensor->strides()[axis]);
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_count(arguments[i])) continue;
    const auto change = changes.find(static_cast<std::int64_t>(arguments[i].bits));
    if (size.position != i && change == changes.end()) continue;
    changed[i] = std::bit_cast<ArgumentData>(Argument(size.position == i ? value : change->second));
    changed[i].set_own_type(arguments[i].own_type());
  }
  return HeldArguments(changed);
}

}  // namespace hone::detail
