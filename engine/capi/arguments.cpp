#include "engine/capi/arguments.h"

#include <fmt/format.h>

namespace hone::capi {
namespace {

using Kind = ArgumentData::Kind;
using Members = ArgumentData::Members;

/// Both are above a launch's own limits. They end a list that holds itself, or has a wild count.
constexpr int max_depth = 32;
constexpr std::size_t max_members = 1 << 16;

/// DLPack's DLManagedTensorVersioned. Only its version is sure to stay in place.
struct Managed {
  static constexpr std::uint64_t is_readonly = 1, is_copy = 2;

  std::uint32_t major, minor;
  void* context;
  void (*deleter)(Managed*);
  std::uint64_t flags;
  hone_tensor tensor;
};

ArgumentData tensor_from(const hone_tensor& given, bool readonly) {
  const Element element = element_from(given.dtype);
  ArgumentData tensor = detail::dlpack::tensor_of({.data = given.data,
                                                   .byte_offset = given.byte_offset,
                                                   .device_type = given.device.device_type,
                                                   .device_id = given.device.device_id,
                                                   .rank = given.ndim,
                                                   .shape = given.shape,
                                                   .strides = given.strides},
                                                  element.dtype, element.size);
  tensor.type.readonly = readonly;
  return tensor;
}

ArgumentData tensor_from(const Managed& given, bool readonly) {
  if (given.major != 1) {
    throw ArgumentError(
        fmt::format("the tensor is of DLPack {}.{}, and hone reads 1.x", given.major, given.minor));
  }
  // What a kernel wrote to a copy would be lost.
  return tensor_from(given.tensor,
                     readonly || (given.flags & (Managed::is_readonly | Managed::is_copy)) != 0);
}

ArgumentData value_from(const void* bytes, Element element) {
  if (element.dtype == DType::opaque || is_complex(element.dtype)) {
    return {{.kind = Kind::object, .dtype = element.dtype, .item_size = element.size},
            reinterpret_cast<std::uintptr_t>(bytes)};
  }
  const std::uint64_t bits = bits_at(bytes, element);
  if (!is_integer(element.dtype)) return {{Kind::number, element.dtype}, bits};
  return std::bit_cast<ArgumentData>(
      is_signed_integer(element.dtype) ? Argument(static_cast<std::int64_t>(bits)) : Argument(bits));
}

}  // namespace

bool read_rare(const hone_arg& given, ArgumentData& argument) {
  if (given.flags > HONE_ARG_READONLY)
    throw ArgumentError(
        fmt::format("its flags are {:#x}, and the only one is HONE_ARG_READONLY", given.flags));
  const auto address = [&](const char* what) {
    if (given.as.pointer != nullptr) return given.as.pointer;
    throw ArgumentError(fmt::format("the {} is null; for a null pointer, use hone_arg_null()", what));
  };
  const bool readonly = given.flags != 0;
  switch (given.kind) {
    case HONE_ARG_VALUE:
      argument = value_from(address("address of its value"), element_from(given.dtype));
      return true;
    case HONE_ARG_TENSOR:
      argument = tensor_from(*static_cast<const hone_tensor*>(address("tensor")), readonly);
      return true;
    case HONE_ARG_MANAGED:
      argument = tensor_from(*static_cast<const Managed*>(address("tensor")), readonly);
      return true;
    case HONE_ARG_BUFFER: throw ArgumentError("the buffer is null; for a null pointer, use hone_arg_null()");
    case HONE_ARG_FIELDS:
    case HONE_ARG_LIST:
    case HONE_ARG_DEFAULT: return false;
    default:
      throw ArgumentError(fmt::format("its kind is {}, which is none of the constants HONE_ARG_* of hone {}",
                                      given.kind, hone_version()));
  }
}

Arguments::Arguments(std::string_view owner, const hone_arg* first, std::size_t count, const char* array) {
  try {
    list_ = read_items(need_array(first, count, array), 0);
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("{}: {}{}: {}", owner, array, path_, error.what()));
  }
}

template <class T>
T* Arguments::reserve(std::size_t count) {
  if (count > max_members - members_)
    throw ArgumentError(fmt::format("there are more than {} arguments, fields and items", max_members));
  members_ += count;
  return std::pmr::polymorphic_allocator<T>(&memory_).allocate(count);
}

std::span<const Argument> Arguments::read_items(std::span<const hone_arg> items, int depth) {
  auto* const made = reserve<Argument>(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) new (made + i) Argument(read_member(items, i, false, depth));
  return {made, items.size()};
}

Argument Arguments::read_member(std::span<const hone_arg> members, std::size_t index, bool is_field,
                                int depth) {
  const hone_arg& member = members[index];
  try {
    if (is_field && (member.name == nullptr || *member.name == '\0'))
      throw ArgumentError("a field has no name; use hone_field");
    if (!is_field && member.name != nullptr)
      throw ArgumentError(fmt::format("it has the name '{}', but is not among hone_arg_fields", member.name));
    return read(member, depth);
  } catch (const ArgumentError&) {
    const bool is_named = is_field && member.name != nullptr && *member.name != '\0';
    path_.insert(0, is_named ? fmt::format(".{}", member.name) : fmt::format("[{}]", index));
    throw;
  }
}

Argument Arguments::read(const hone_arg& given, int depth) {
  ArgumentData single;
  if (read_single(given, single)) return std::bit_cast<Argument>(single);
  if (given.kind == HONE_ARG_DEFAULT) return by_default;
  if (given.flags != 0) throw ArgumentError("only memory can be read-only; mark its members");
  if (depth == max_depth) throw ArgumentError("lists and fields nest too deeply");
  if (given.as.members == nullptr && given.count != 0)
    throw ArgumentError(fmt::format("its {} members are at a null address", given.count));
  const std::span members(given.as.members, given.count);
  if (given.kind == HONE_ARG_LIST) {
    return std::bit_cast<Argument>(
        ArgumentData::group_of(Members::items, read_items(members, depth + 1).data(), members.size()));
  }
  auto* const fields = reserve<NamedArgument>(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Argument value = read_member(members, i, true, depth + 1);
    new (fields + i) NamedArgument(members[i].name, value);
  }
  return std::bit_cast<Argument>(ArgumentData::group_of(Members::fields, fields, members.size()));
}

}  // namespace hone::capi
