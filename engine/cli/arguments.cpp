#include "engine/cli/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/error.h>

#include <algorithm>

#include "engine/cli/input/npy.h"
#include "engine/cli/input/usage_error.h"

namespace hone::cli {

void check_names(const std::string& kernel, const std::vector<std::string>& parameters,
                 const NamedValues& values) {
  const std::string signature = fmt::format("{}({})", kernel, fmt::join(parameters, ", "));
  for (const auto& [name, value] : values) {
    if (std::ranges::count(parameters, name) == 0) {
      throw UsageError(fmt::format("{} takes no argument '{}'; for an option, use --set", signature, name));
    }
  }
  std::vector<std::string> missing = parameters;
  std::erase_if(missing, [&](const std::string& name) { return values.contains(name); });
  if (!missing.empty()) {
    throw UsageError(fmt::format("{} is missing '{}'; add {}=VALUE", signature, fmt::join(missing, "', '"),
                                 fmt::join(missing, "=VALUE ")));
  }
}

Arguments::Arguments(const std::vector<std::string>& parameters, const NamedValues& values, Device device) {
  for (const std::string& name : parameters) {
    try {
      list_.push_back(add(name, values.at(name), device));
    } catch (const Error& error) {
      throw Error(fmt::format("argument '{}': {}", name, error.what()));
    } catch (const std::bad_alloc&) {
      throw Error(fmt::format("argument '{}' does not fit in memory", name));
    } catch (const std::length_error&) {
      throw Error(fmt::format("argument '{}' does not fit in memory", name));
    }
  }
}

Argument Arguments::add(const std::string& name, const ArgumentValue& value, Device device) {
  return std::visit(
      [&]<class T>(const T& held) -> Argument {
        if constexpr (std::same_as<T, FileTensor>) {
          return add_tensor(name, read_npy(held.path, held.dtype), device);
        } else if constexpr (std::same_as<T, RandomTensor>) {
          return add_tensor(name, random_array(held.dtype, held.shape, name), device);
        } else {
          return held;
        }
      },
      value);
}

const Tensor& Arguments::add_tensor(const std::string& name, const Array& array, Device device) {
  Buffer<char> memory(device, std::span<const char>(array.bytes));
  const Tensor view(static_cast<void*>(memory.data()), array.dtype, array.shape, {}, device);
  return tensors_.emplace(name, OwnedTensor{std::move(memory), view}).first->second.view;
}

Array Arguments::read(const std::string& name) const {
  const auto& [memory, view] = tensors_.at(name);
  Array array{view.dtype(), Shape(view.shape().begin(), view.shape().end()),
              std::string(memory.size(), '\0')};
  memory.copy_to(array.bytes);
  return array;
}

}  // namespace hone::cli
