// The variables of a kernel's source.
#include <fmt/format.h>
#include <hone/variable.h>

#include "engine/capi/arguments.h"

namespace hone::capi {
namespace {

bool is_list(const ArgumentData& argument) {
  return argument.type.kind == ArgumentData::Kind::group &&
         argument.members() == ArgumentData::Members::items;
}

Value numbers_in(const ArgumentData& argument, std::string_view variable) {
  if (is_list(argument)) {
    Value::List items;
    for (const Argument& item :
         std::span(reinterpret_cast<const Argument*>(argument.bits), static_cast<std::size_t>(argument.size)))
      items.push_back(numbers_in(std::bit_cast<ArgumentData>(item), variable));
    return items;
  }
  if (argument.type.kind != ArgumentData::Kind::number)
    throw ArgumentError(fmt::format("a list for the variable '{}' may hold only numbers", variable));
  const DType dtype = argument.type.dtype;
  if (is_floating(dtype)) return detail::decode_float(dtype, argument.bits);
  if (dtype == DType::boolean) return argument.bits != 0;
  return dtype == DType::u64 ? Value(argument.bits) : Value(static_cast<std::int64_t>(argument.bits));
}

Variable variable_of(const hone_kernel* kernel, const char* name) {
  return need(kernel, "kernel").kernel.variable(need_text(name, "name"));
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_variable_write(const hone_kernel* kernel, const char* name, const hone_arg* value) {
  return guarded(__func__, [&] {
    const hone::Variable variable = variable_of(kernel, name);
    const Arguments arguments(fmt::format("the variable '{}'", name), value, 1, "value");
    const auto argument = std::bit_cast<ArgumentData>(arguments.list()[0]);
    if (is_list(argument)) return variable.write_numbers(numbers_in(argument, name));
    variable.write_argument(arguments.list()[0]);
  });
}

hone_status hone_variable_read(const hone_kernel* kernel, const char* name, hone_dtype dtype, void* elements,
                               size_t count) {
  return guarded(__func__, [&] {
    const hone::Variable variable = variable_of(kernel, name);
    const Element wanted = element_from(dtype, true);
    if (elements == nullptr && count != 0) refuse_null("elements");
    const bool is_void = wanted.size == 0;
    const size_t item_size = is_void ? 1 : wanted.size;
    const auto [own, own_size, bytes] = variable.contents();
    // A struct may be read in pieces, as a float4 in floats.
    if (!is_void && (own == hone::DType::opaque ? own_size % item_size != 0 : own != wanted.dtype)) {
      throw hone::ArgumentError(
          fmt::format("the variable '{}' has elements of {} ({} bytes), not of {} ({} bytes)", name,
                      to_string(own), own_size, to_string(wanted.dtype), item_size));
    }
    if (count > bytes.size() / item_size) {
      throw hone::ArgumentError(fmt::format("the variable '{}' has {} {}, and {} were asked for", name,
                                            bytes.size() / item_size, is_void ? "bytes" : "elements", count));
    }
    bytes.copy(static_cast<char*>(elements), count * item_size);
  });
}

hone_status hone_variable_describe(const hone_kernel* kernel, const char* name, hone_dtype* dtype,
                                   size_t* count) {
  return guarded(__func__, [&] {
    need(dtype, "dtype");
    need(count, "count");
    hone::Variable::Contents all = variable_of(kernel, name).contents();
    // No dtype stands for a larger struct.
    if (all.item_size > UINT16_MAX) all.item_size = 1;
    *dtype = to_c(all.dtype, all.item_size);
    *count = all.bytes.size() / all.item_size;
  });
}
