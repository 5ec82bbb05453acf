#include "engine/cli/tensors.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <bit>

#include "engine/cli/input/files.h"
#include "engine/cli/input/npy.h"
#include "engine/cli/input/usage_error.h"

namespace hone::cli {
namespace {

/// Runs `action`, and names the argument if it fails.
void for_argument(const std::string& name, const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error(fmt::format("argument '{}': {}", name, error.what()));
  } catch (const std::bad_alloc&) {
    throw Error(fmt::format("argument '{}' does not fit in memory", name));
  } catch (const std::length_error&) {
    throw Error(fmt::format("argument '{}' does not fit in memory", name));
  }
}

std::string data_of(const TensorValue& tensor) {
  const std::size_t wanted = tensor.span().bytes;
  std::string bytes = read_bytes(tensor.data, wanted);
  if (bytes.size() != wanted)
    throw Error(
        fmt::format("{} has {} bytes, and the tensor spans {}", tensor.data.string(), bytes.size(), wanted));
  return bytes;
}

}  // namespace

Tensors::Tensors(const NamedValues& values, Device device, Contents contents) {
  for (const std::string& name : values.order) {
    const ArgumentValue& value = values.at(name);
    if (const auto* const tensor = std::get_if<TensorValue>(&value)) entries_[name].value = *tensor;
    if (const auto* const file = std::get_if<FileTensor>(&value)) {
      for_argument(name, [&] {
        Array array = read_npy(file->path, file->dtype);
        entries_[name] = {{array.dtype, array.shape}, std::move(array.bytes)};
      });
    }
  }
  // Far from each other, and from all that a process can map.
  std::uintptr_t made_up = std::uintptr_t{1} << 57;
  for (const auto& named : group()) {
    const Sharers& sharers = named.second;
    std::size_t bytes = 0;
    for (const auto& [name, entry] : sharers)
      bytes = std::max(bytes, entry->value.offset + entry->value.span().bytes);
    const Buffer<char>* memory = nullptr;
    if (contents == Contents::values) {
      const std::string filled = fill(sharers, bytes);
      for_argument(sharers[0].first,
                   [&] { memory = &memories_.emplace_back(device, std::span<const char>(filled)); });
    }
    made_up += std::uintptr_t{1} << 52;
    const auto base = memory != nullptr ? reinterpret_cast<std::uintptr_t>(memory->data())
                      : bytes != 0      ? made_up
                                        : 0;
    for (const auto& [name, entry] : sharers) {
      const TensorValue& value = entry->value;
      entry->memory = memory;
      entry->view.emplace(reinterpret_cast<const void*>(base + value.offset + value.span().origin),
                          value.dtype, value.item_size(), value.is_const, value.shape, value.strides, device);
    }
  }
}

std::map<std::string, Tensors::Sharers> Tensors::group() {
  std::map<std::string, Sharers> groups;
  for (auto& [name, entry] : entries_) {
    const std::string& owner = entry.value.memory.empty() ? name : entry.value.memory;
    const auto found = entries_.find(owner);
    if (found == entries_.end() || !found->second.value.memory.empty())
      throw UsageError(fmt::format("'{}' has in={}, which must name a tensor that has no in=", name, owner));
    groups[owner].emplace_back(name, &entry);
  }
  return groups;
}

std::string Tensors::fill(const Sharers& sharers, std::size_t bytes) {
  std::string memory;
  // What is given counts before what is random.
  for (const bool is_given : {false, true}) {
    for (const auto& sharer : sharers) {
      const std::string& name = sharer.first;
      const Entry& entry = *sharer.second;
      const TensorValue& value = entry.value;
      if (is_given != (entry.elements || !value.data.empty())) continue;
      for_argument(name, [&] {
        if (value.is_unsized) {
          throw Error(
              "it was a raw pointer whose size is not known; write its number of elements in place of the ?, "
              "or give the "
              "kernel an 'extent' and record it again");
        }
        std::string own = entry.elements ? *entry.elements
                          : is_given     ? data_of(value)
                                         : random_bytes(value.dtype, value.span().bytes, name);
        if (own.size() == bytes) return memory.swap(own);
        memory.resize(bytes);
        own.copy(memory.data() + value.offset, own.size());
      });
    }
  }
  return memory;
}

Argument Tensors::argument(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  const TensorValue& value = entry.value;
  Argument argument = entry.view.value();
  if (value.passing == TensorValue::Passing::void_pointer) argument = entry.view.value().data();
  if (value.passing == TensorValue::Passing::pointer) {
    auto pointer = std::bit_cast<detail::ArgumentData>(Argument(entry.view.value().data()));
    pointer.type.dtype = value.dtype;
    pointer.type.item_size = static_cast<std::uint16_t>(value.item_size());
    pointer.type.readonly = value.is_const;
    argument = std::bit_cast<Argument>(pointer);
  }
  return value.is_checked ? with_unknown_fields(argument) : argument;
}

Array Tensors::read(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  const Tensor& view = entry.view.value();
  const std::size_t item_size = view.item_size();
  std::string memory(entry.memory->size(), '\0');
  entry.memory->copy_to(memory);
  const char* const origin = memory.data() + entry.value.offset + entry.value.span().origin;
  Array array{view.dtype(), entry.value.shape};
  if (entry.value.strides.empty()) {
    array.bytes.assign(origin, entry.value.span().bytes);
  } else {
    for (std::int64_t number = 0; number < view.size(); ++number) {
      std::int64_t offset = 0, rest = number;
      for (std::size_t axis = array.shape.size(); axis-- > 0; rest /= array.shape[axis])
        offset += rest % array.shape[axis] * view.strides()[axis];
      array.bytes.append(origin + offset * static_cast<std::int64_t>(item_size), item_size);
    }
  }
  if (array.dtype == DType::opaque) {
    array.dtype = DType::u8;
    array.shape.push_back(static_cast<std::int64_t>(item_size));
  }
  return array;
}

Argument with_unknown_fields(const Argument& argument) {
  static const auto* const bytes =
      new detail::StructLayout{{.sort = detail::Field::Sort::bytes, .width = 8, .count = UINT16_MAX}};
  auto data = std::bit_cast<detail::ArgumentData>(argument);
  data.describe(*bytes);
  return std::bit_cast<Argument>(data);
}

}  // namespace hone::cli
