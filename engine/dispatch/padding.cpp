#include "engine/dispatch/padding.h"

#include <algorithm>

#include "engine/dispatch/launch_list.h"
#include "engine/dispatch/trial_calls.h"

namespace hone::dispatch {
namespace {

bool is_written_struct(const trial::TensorSpec& tensor) {
  return tensor.written && tensor.dtype == DType::opaque;
}

/// A byte for each of the struct's, which is 1 for padding.
std::string padding_of(const detail::StructLayout& layout, std::size_t bytes) {
  std::string padding(bytes, 1);
  for (const detail::Field& field : layout) {
    const std::uint64_t end = field.offset + std::uint64_t{field.width} * field.count;
    for (std::size_t byte = field.offset / 8; 8 * byte < end && byte < bytes; ++byte) padding[byte] = 0;
  }
  return padding;
}

/// Without them the comparison is only stricter, so the tuning goes on.
std::vector<detail::StructLayout> layouts_of(const LaunchTarget& target, const Request& request) {
  try {
    return target.candidate->layouts(*target.compiled, request);
  } catch (const CompileError& error) {
    target.candidate->overload.program.runtime->log(LogLevel::info, "padding is compared too: {}",
                                                    error.what());
    return {};
  }
}

/// `spec_at(position)` is the tensor that one of the kernel's arguments lies in, or null.
void mark_by_kernel(const LaunchTarget& target, const Request& request, const auto& spec_at) {
  const frontend::Definition& definition = target.candidate->overload.program.definition;
  const backend::Artifact& artifact = *target.compiled->binary->content.artifact;
  std::optional<std::vector<detail::StructLayout>> layouts;
  for (std::size_t i = 0; i < definition.kernel_parameters; ++i) {
    const std::optional<std::size_t> position = definition.rules[i].position;
    const backend::ParameterType& type = artifact.parameters[i];
    // CUDA's vectors have no padding, which spares a GPU the compile that would tell so.
    const bool is_vector =
        frontend::size_of_spelling(definition.declaration.parameters[i].base_type).has_value();
    if (!position || !type.is_pointer || type.points_to_const || is_vector) continue;
    trial::TensorSpec* tensor = spec_at(*position);
    if (tensor == nullptr || !is_written_struct(*tensor) || tensor->item_size != type.size) continue;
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
  if (!target.candidate->overload.body) {
    return mark_by_kernel(target, request, [&](std::size_t position) {
      const std::optional<trial::Address> address = address_of(request, position);
      return address ? &tensors[address->index] : nullptr;
    });
  }
  const LaunchList list(*target.candidate, request);
  for (const auto& any : list.steps()) {
    const auto* step = std::get_if<LaunchList::Step>(&any);
    if (step == nullptr) continue;
    HeldArguments arguments(step->arguments.span());
    Launch launch;
    const LaunchTarget own = step->kernel->prepare(arguments.span(), step->kinds, step->overrides, launch);
    if (own.compiled == nullptr) continue;
    mark_by_kernel(own, {arguments.span(), step->overrides}, [&](std::size_t position) {
      const ArgumentData& argument = arguments.span()[position];
      const auto address = argument.type.kind >= ArgumentKind::pointer ? list.locate(argument) : std::nullopt;
      return address && address->base == trial::Address::Base::tensor ? &tensors[address->index] : nullptr;
    });
  }
}

}  // namespace hone::dispatch
