#include "engine/launch_tuning/trial_setup.h"

#include <sys/uio.h>
#include <unistd.h>

#include "backends/registry.h"

namespace hone::detail {
namespace {

bool is_address(Device device, std::uint64_t word) {
  // Smaller ones are far more often sizes.
  if (word >> 32 == 0 || word >> 48 != 0) return false;
  auto* const address = reinterpret_cast<void*>(word);
  if (device.is_cuda()) return backend::cuda_device_of(address).has_value();
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{address, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

bool holds_address(Device device, std::string_view bytes, const std::vector<trial::Patch>& patches = {}) {
  std::uint64_t word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= bytes.size(); offset += sizeof word) {
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    if (std::ranges::count(patches, offset, &trial::Patch::offset) == 0 && is_address(device, word))
      return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> obstacle_to_copying(const frontend::Definition& definition,
                                               const Request& request) {
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    if (request.arguments[i].type.kind != ArgumentKind::pointer || request.arguments[i].bits == 0) continue;
    return fmt::format(
        "'{0}' is a raw pointer of unknown size; pass a tensor, or a typed pointer with an 'extent {0} = "
        "...' that no "
        "tunable changes",
        definition.declaration.parameters[definition.passed[i]].name);
  }
  return std::nullopt;
}

std::optional<trial::Address> address_of(const Request& request, std::optional<std::size_t> position) {
  const auto is_tensor = [](const ArgumentData& argument) {
    return argument.type.kind == ArgumentKind::tensor;
  };
  if (!position || !is_tensor(request.arguments[*position])) return std::nullopt;
  const auto index = std::ranges::count_if(request.arguments.first(*position), is_tensor);
  return trial::Address{.index = static_cast<std::uint32_t>(index)};
}

std::vector<trial::TensorSpec> tensors_of(const LaunchTarget& target, const Request& request) {
  const frontend::Definition& definition = *target.candidate->scope.definition;
  if (const auto obstacle = obstacle_to_copying(definition, request)) throw trial::Unavailable(*obstacle);
  std::vector<trial::TensorSpec> tensors;
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const ArgumentData& argument = request.arguments[i];
    if (argument.type.kind != ArgumentKind::tensor) continue;
    const std::size_t parameter = definition.passed[i];
    const frontend::ParameterRules& rules = definition.rules[parameter];
    const bool written = parameter < definition.kernel_parameters &&
                         !target.callee->types[parameter].points_to_const && !rules.readonly;
    trial::TensorSpec& tensor = tensors.emplace_back(
        trial::TensorSpec{.name = definition.declaration.parameters[parameter].name,
                          .address = argument.bits,
                          .dtype = argument.type.dtype,
                          .item_size = argument.type.item_size,
                          .written = written,
                          .output = written && rules.output,
                          .tolerance = {rules.tolerance.atol, rules.tolerance.rtol, rules.tolerance.skip}});
    for (std::size_t axis = 0; axis < argument.type.rank; ++axis) {
      tensor.shape.push_back(frontend::shape_of(argument, axis));
      tensor.strides.push_back(frontend::stride_of(argument, axis));
    }
  }
  return tensors;
}

void refuse_hidden_pointers(Device device, const trial::Call& call, const trial::Snapshot& snapshot) {
  const auto refuse = [](const std::string& holder) {
    throw trial::Unavailable(
        holder +
        " holds a pointer, and no trial has a copy of what lies there; pass that memory as a tensor");
  };
  for (const trial::Step& step : call.steps) {
    const auto* launch = std::get_if<trial::Launch>(&step);
    if (launch == nullptr) continue;
    for (const trial::Parameter& parameter : launch->parameters) {
      if (!parameter.address && holds_address(device, parameter.bytes, parameter.patches))
        refuse("a struct or an integer that a kernel is given");
    }
    for (const trial::Filling& filling : launch->fillings) {
      if (holds_address(device, filling.value, filling.patches)) refuse("a global");
    }
  }
  constexpr std::size_t bytes_searched = 1024;
  for (const trial::Placed& tensor : snapshot.layout().tensors) {
    const DType dtype = tensor.spec.dtype;
    if (dtype != DType::opaque && dtype != DType::i64 && dtype != DType::u64 && dtype != DType::u8) continue;
    const std::string_view first(reinterpret_cast<const char*>(snapshot.data() + tensor.span.begin),
                                 std::min(tensor.span.size(), bytes_searched));
    // Host memory that was never initialized is full of stale pointers, and a worker faults on a true one.
    if ((device.is_cuda() || !tensor.spec.written) && holds_address(device, first))
      refuse("'" + tensor.spec.name + "'");
  }
}

std::shared_ptr<const trial::Snapshot> take_snapshot(const Overload& overload,
                                                     const std::vector<trial::TensorSpec>& tensors,
                                                     backend::StreamHandle stream) {
  return trial::Snapshot::take(overload.backend, tensors, stream,
                               overload.program.runtime->settings.trial_memory);
}

SnapshotSource snapshot_in_stream(const Overload& overload, const Request& request) {
  return [&](const auto& tensors) {
    return take_snapshot(overload, tensors, request.overrides.stream.handle());
  };
}

TrialRunner::TrialRunner(const Overload& overload) : device_(overload.backend) {
  Runtime& runtime = *overload.program.runtime;
  if (runtime.settings.isolate) remote_ = runtime.workers.open_runner(overload.device);
}

trial::Runner& TrialRunner::attach(std::shared_ptr<const trial::Snapshot> snapshot) {
  if (!remote_) return local_.emplace(device_, std::move(snapshot));
  remote_->attach(std::move(snapshot));
  return *remote_;
}

void TrialRunner::hurry(double seconds) {
  if (remote_) remote_->hurry(seconds);
}

void TrialRunner::interrupt() {
  if (remote_) remote_->interrupt();
}

}  // namespace hone::detail
