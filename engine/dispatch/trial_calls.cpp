#include "engine/dispatch/trial_calls.h"

#include "engine/dispatch/checks.h"
#include "engine/dispatch/script.h"
#include "engine/dispatch/supplies.h"

namespace hone::dispatch {
namespace {

/// None unless the argument at `position` is a tensor.
std::optional<trial::Address> address_of(const Request& request, std::optional<std::size_t> position) {
  const auto is_tensor = [](const ArgumentData& argument) {
    return argument.type.kind == ArgumentKind::tensor;
  };
  if (!position || !is_tensor(request.arguments[*position])) return std::nullopt;
  const auto index = std::ranges::count_if(request.arguments.first(*position), is_tensor);
  return trial::Address{.index = static_cast<std::uint32_t>(index)};
}

/// Adds to `call` what must come before `step`.
void add_supplies(const Supplies& supplies, const Request& request, const Launch& launch, trial::Launch& step,
                  trial::Call& call) {
  const frontend::Inputs inputs = request.inputs();
  for (const Supplies::Region& region : supplies.regions) {
    const trial::Address address{trial::Address::Base::scratch,
                                 static_cast<std::uint32_t>(call.scratch.size())};
    call.scratch.push_back(region.bytes(inputs));
    step.parameters[region.parameter].address = address;
    if (region.is_zeroed) call.steps.emplace_back(trial::Fill{address, 0, call.scratch.back()});
  }
  for (const Supplies::Map& map : supplies.maps) {
    trial::Parameter& parameter = step.parameters[map.parameter];
    if (map.has_descriptor) parameter.tensor_map = map.layout(inputs);
    if (!map.is_tiled) continue;
    backend::Tiled tiled;
    std::memset(&tiled, 0, sizeof tiled);
    map.describe(tiled, inputs);
    tiled.data = nullptr;
    parameter.bytes.assign(reinterpret_cast<const char*>(&tiled), sizeof tiled);
  }
  for (const Supplies::Global& global : supplies.globals) {
    const auto [data, bytes, is_on_host] = global.filling(inputs, launch);
    trial::Filling& filling = step.fillings.emplace_back();
    if (is_on_host) {
      filling.value.assign(static_cast<const char*>(data), bytes);
    } else if (bytes != 0) {
      filling = {address_of(request, global.position), bytes};
    }
  }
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

std::vector<trial::TensorSpec> tensors_of(const frontend::Definition& definition, const Instance& instance,
                                          const Request& request) {
  if (const auto obstacle = obstacle_to_copying(definition, request)) throw trial::Unavailable(*obstacle);
  std::vector<trial::TensorSpec> tensors;
  for (std::size_t i = 0; i < request.arguments.size(); ++i) {
    const ArgumentData& argument = request.arguments[i];
    if (argument.type.kind != ArgumentKind::tensor) continue;
    const std::size_t parameter = definition.passed[i];
    const frontend::ParameterRules& rules = definition.rules[parameter];
    const bool written = parameter < definition.kernel_parameters &&
                         !instance.binary->content.artifact->parameters[parameter].points_to_const &&
                         !rules.readonly;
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

trial::Call call_of(const frontend::Definition& definition, const Instance& instance, const Request& request,
                    const backend::Geometry& geometry) {
  Launch launch;
  launch.point_at(request.arguments);
  instance.packing.apply(request.inputs(), launch);
  const backend::Artifact& artifact = *instance.binary->content.artifact;
  trial::Launch step{.geometry = geometry};
  // What runs ahead of a trial restores its tensors, and is not the kernel that it is written to follow.
  step.geometry.may_start_early = false;
  for (std::size_t i = 0; i < artifact.parameters.size(); ++i) {
    const backend::ParameterType& type = artifact.parameters[i];
    trial::Parameter& parameter = step.parameters.emplace_back();
    parameter.address = address_of(request, definition.rules[i].position);
    if (parameter.address || definition.rules[i].supplier) continue;
    parameter.bytes.assign(static_cast<const char*>(launch.parameters[i]),
                           type.is_pointer ? sizeof(void*) : type.size);
  }
  trial::Call call{{{instance.binary, &artifact}}};
  if (instance.supplies) add_supplies(*instance.supplies, request, launch, step, call);
  call.steps.emplace_back(std::move(step));
  return call;
}

trial::Call call_of(const Pick& pick, const Request& request, const Launch& launch) {
  const Site& site = pick.candidate->site;
  return site.body ? Script(*pick.candidate, request).call()
                   : call_of(site.program.definition, *pick.instance, request, launch.shape.geometry);
}

std::shared_ptr<const trial::Snapshot> take_snapshot(const Site& site, const Overrides& overrides,
                                                     const std::vector<trial::TensorSpec>& tensors,
                                                     backend::StreamHandle stream) {
  // A verifier knows what the inputs are, so they must stay so.
  const bool seed_zeros = !overrides.checks || !overrides.checks->verifier;
  return trial::Snapshot::take(site.backend, tensors, stream, site.program.runtime->settings.trial_memory,
                               seed_zeros);
}

TrialPlace::TrialPlace(const Site& site) : device_(site.backend) {
  Runtime& runtime = *site.program.runtime;
  if (runtime.settings.isolate) remote_ = runtime.workers.open_runner(site.device);
}

trial::Runner& TrialPlace::attach(std::shared_ptr<const trial::Snapshot> snapshot) {
  if (!remote_) return local_.emplace(device_, std::move(snapshot));
  remote_->attach(std::move(snapshot));
  return *remote_;
}

void TrialPlace::interrupt() {
  if (remote_) remote_->interrupt();
}

}  // namespace hone::dispatch
