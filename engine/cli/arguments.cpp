#include "engine/cli/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/variable.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "engine/cli/input/usage_error.h"

namespace hone::cli {
namespace {

/// The names in `values` that begin with `prefix`.
auto names_after(const NamedValues& values, const std::string& prefix) {
  const auto first = values.lower_bound(prefix);
  const auto last = std::find_if_not(first, values.end(),
                                     [&](const auto& value) { return value.first.starts_with(prefix); });
  return std::ranges::subrange(first, last) | std::views::keys;
}

bool is_given(const NamedValues& values, const std::string& path) {
  return values.contains(path) || !names_after(values, path + ".").empty() ||
         !names_after(values, path + "[").empty();
}

std::string without_ellipsis(const std::string& parameter) {
  return parameter.substr(0, parameter.find("..."));
}

Argument to_argument(const TypedNumber& number) {
  using detail::ArgumentData;
  if (!is_integer(number.dtype))
    return std::bit_cast<Argument>(ArgumentData{{ArgumentData::Kind::number, number.dtype}, number.bits});
  auto integer = std::bit_cast<ArgumentData>(is_signed_integer(number.dtype)
                                                 ? Argument(static_cast<std::int64_t>(number.bits))
                                                 : Argument(number.bits));
  integer.set_own_type(number.dtype);
  return std::bit_cast<Argument>(integer);
}

}  // namespace

void check_names(const Kernel& kernel, const NamedValues& values) {
  const std::vector<std::string> parameters = kernel.parameters(), optional = kernel.optional_parameters();
  const std::string signature = fmt::format("{}({})", kernel.name(), fmt::join(parameters, ", "));
  for (const auto& [name, value] : values) {
    if (std::ranges::count(parameters, name.substr(0, name.find_first_of(".[")), without_ellipsis) == 0 &&
        !values.read.contains(name)) {
      throw UsageError(fmt::format(
          "{} takes no argument '{}'; give an option with --set, or among a launch file's \"options\"",
          signature, name));
    }
    for (const char* mark : {".", "["}) {
      if (const auto members = names_after(values, name + mark); !members.empty())
        throw UsageError(
            fmt::format("'{}' is given both whole and as '{}'; remove one", name, members.front()));
    }
    constexpr std::size_t max_name = 256;
    if (name.size() > max_name) throw UsageError(fmt::format("a name has at most {} characters", max_name));
  }
  std::vector<std::string> missing = parameters;
  std::erase_if(missing, [&](const std::string& name) {
    return is_given(values, name) || name.ends_with("...") || std::ranges::count(optional, name) > 0;
  });
  if (!missing.empty()) {
    throw UsageError(fmt::format("{} is missing '{}'; add {}=VALUE", signature, fmt::join(missing, "', '"),
                                 fmt::join(missing, "=VALUE ")));
  }
}

Arguments::Arguments(const std::vector<std::string>& parameters, const NamedValues& values, Device device,
                     Contents contents)
    : tensors_(values, device, contents) {
  // As in a call from C++, those at the end that are not given are no arguments at all.
  std::size_t count = 0;
  for (const std::string& parameter : parameters) {
    const std::string name = without_ellipsis(parameter);
    if (name == parameter) {
      list_.push_back(is_given(values, name) ? gather(name, values) : by_default);
    } else if (values.contains(name) || !names_after(values, name + ".").empty()) {
      throw UsageError(
          fmt::format("'{0}' is a pack; give its arguments as {0}[0]=VALUE, {0}[1]=VALUE and so on", name));
    } else {
      std::ranges::copy(gather_items(name, values), std::back_inserter(list_));
    }
    if (is_given(values, name)) count = list_.size();
  }
  list_.erase(list_.begin() + static_cast<std::ptrdiff_t>(count), list_.end());
}

Argument Arguments::gather(const std::string& path, const NamedValues& values) {
  if (values.contains(path)) return add(path, values.at(path));
  std::vector<std::string> names;
  for (const std::string& member : values.order) {
    if (!member.starts_with(path + ".")) continue;
    const std::size_t begin = path.size() + 1;
    const std::string name = member.substr(begin, member.find_first_of(".[", begin) - begin);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) return lists_.emplace_back(gather_items(path, values));
  if (!names_after(values, path + "[").empty())
    throw UsageError(fmt::format("'{}' is given both fields and items", path));
  std::vector<NamedArgument> fields;
  fields.reserve(names.size());
  for (const std::string& name : names)
    fields.emplace_back(name, gather(fmt::format("{}.{}", path, name), values));
  return structs_.emplace_back(fields);
}

std::vector<Argument> Arguments::gather_items(const std::string& path, const NamedValues& values) {
  std::vector<Argument> items;
  std::ptrdiff_t unused = std::ranges::distance(names_after(values, path + "["));
  while (unused > 0) {
    const std::string item = fmt::format("{}[{}]", path, items.size());
    if (!is_given(values, item))
      throw UsageError(fmt::format("'{}' is missing; number the items of '{}' from 0", item, path));
    unused -= std::ranges::distance(names_after(values, item + ".")) +
              std::ranges::distance(names_after(values, item + "[")) + (values.contains(item) ? 1 : 0);
    items.push_back(gather(item, values));
  }
  return items;
}

Argument Arguments::add(const std::string& name, const ArgumentValue& value) {
  using detail::ArgumentData;
  return std::visit(
      [&]<class T>(const T& held) -> Argument {
        if constexpr (std::same_as<T, FileTensor> || std::same_as<T, TensorValue>) {
          return tensors_.argument(name);
        } else if constexpr (std::same_as<T, std::complex<double>>) {
          return complex_numbers_.emplace_back(held);
        } else if constexpr (std::same_as<T, Tuple>) {
          return held.has_fields ? Argument(structs_.emplace_back()) : Argument(lists_.emplace_back());
        } else if constexpr (std::same_as<T, TypedNumber>) {
          return to_argument(held);
        } else if constexpr (std::same_as<T, ObjectValue>) {
          const std::vector<char>& bytes = objects_.emplace_back(held.bytes.begin(), held.bytes.end());
          const auto object =
              std::bit_cast<Argument>(ArgumentData{{.kind = ArgumentData::Kind::object,
                                                    .dtype = held.dtype,
                                                    .item_size = static_cast<std::uint16_t>(bytes.size())},
                                                   reinterpret_cast<std::uintptr_t>(bytes.data())});
          return held.is_checked ? with_unknown_fields(object) : object;
        } else if constexpr (std::same_as<T, Omitted>) {
          return by_default;
        } else {
          return held;
        }
      },
      value);
}

void write_variables(const Kernel& kernel, const NamedValues& values, Device device) {
  const Arguments arguments(values.order, values, device);
  for (std::size_t i = 0; i < values.order.size(); ++i)
    kernel.on(device).variable(values.order[i]).write_argument(arguments.list()[i]);
}

}  // namespace hone::cli
