#include "engine/launch_tuning/padding.h"

#include <algorithm>

namespace hone::detail {
namespace {

bool is_written_struct(const trial::TensorSpec& tensor) {
  return tensor.written && tensor.dtype == DType::opaque;
}

/// A byte for each of the struct's, which is 1 for padding.
std::string padding_of(const StructLayout& layout, std::size_t bytes) {
  std::string padding(bytes, 1);
  for (const Field& field : layout) {
    const std::uint64_t end = field.offset + std::uint64_t{field.width} * field.count;
    for (std::size_t byte = field.offset / 8; 8 * byte < end && byte < bytes; ++byte) padding[byte] = 0;
  }
  return padding;
}

/// Without them the comparison is only stricter, so the tuning goes on.
std::vector<StructLayout> layouts_of(const LaunchTarget& target, const Request& request) {
  try {
    return target.candidate->overload.workload.struct_layouts(target, request);
  } catch (const CompileError& error) {
    target.candidate->overload.program.runtime->log(LogLevel::info, "padding is compared too: {}",
                                                    error.what());
    return {};
  }
}

void mark_by_kernel(std::vector<trial::TensorSpec>& tensors, const LaunchTarget& target,
                    const Request& request, const Workload::TensorOf& tensor_of) {
  const frontend::Definition& definition = target.candidate->overload.program.definition;
  std::optional<std::vector<StructLayout>> layouts;
  for (std::size_t i = 0; i < definition.kernel_parameters; ++i) {
    const std::optional<std::size_t> position = definition.rules[i].position;
    const backend::ParameterType& type = target.callee->types[i];
    // CUDA's vectors have no padding, which spares a GPU the compile that would tell so.
    const bool is_vector =
        frontend::size_of_spelling(definition.declaration.parameters[i].base_type).has_value();
    if (!position || !type.is_pointer || type.points_to_const || is_vector) continue;
    const std::optional<trial::Address> address = tensor_of(*position);
    if (!address || address->base != trial::Address::Base::tensor) continue;
    trial::TensorSpec* tensor = &tensors[address->index];
    if (!is_written_struct(*tensor) || tensor->item_size != type.size) continue;
    if (!layouts) layouts = layouts_of(target, request);
    if (i >= layouts->size() || (*layouts)[i].empty()) continue;
    std::string padding = padding_of((*layouts)[i], type.size);
    // What any of an op's kernels has a field in is no padding.
    for (std::size_t byte = 0; byte < tensor->padding.size(); ++byte) {
      if (tensor->padding[byte] == 0) padding[byte] = 0;
    }
    tensor->padding = std::move(padding);
  }
}

}  // namespace

void mark_padding(std::vector<trial::TensorSpec>& tensors, const LaunchTarget& target,
                  const Request& request) {
  if (std::ranges::none_of(tensors, is_written_struct)) return;
  target.candidate->overload.workload.for_each_kernel(
      target, request, [&](const auto&... kernel) { mark_by_kernel(tensors, kernel...); });
}

}  // namespace hone::detail
