#include "engine/shipping/bound_launch.h"

namespace hone::detail {
namespace {

/// A signature, less the sizes and the alignment. Only records depend on those.
std::vector<std::uint64_t> types_of(const Request& request) {
  constexpr std::uint64_t marks =
      Footprint::wide | Footprint::from_extent | ~std::uint64_t{0} << Footprint::loose_shift;
  std::vector<std::uint64_t> words{request.overrides.present, request.overrides.checks ? 1U : 0U};
  for (const ArgumentData& argument : request.arguments) {
    const std::uint64_t traits = argument.footprint.traits;
    words.insert(words.end(), {std::bit_cast<std::uint64_t>(argument.type),
                               argument.type.kind == ArgumentKind::number ? traits : traits & marks});
    if (argument.type.kind == ArgumentKind::pointer) words.push_back(is_unsized(argument) ? 1 : 0);
  }
  return words;
}

}  // namespace

BoundPointer Binder::bind(const WantedLaunch& wanted, TargetGpu gpu, HeldArguments arguments) {
  Dispatcher& dispatcher = *wanted.dispatcher;
  const DispatchOptions& options = dispatcher.options();
  if (!raw_pointers_.contains(&dispatcher))
    raw_pointers_.try_emplace(&dispatcher, options.scope_of(dispatcher.program().definition));
  for (ArgumentData& argument : arguments.span()) {
    if (argument.type.kind == ArgumentKind::tensor) argument.type.device = gpu.device;
  }
  raw_pointers_.at(&dispatcher).place(arguments.span(), std::bit_cast<DeviceBits>(gpu.device));
  const unsigned geometry =
      wanted.overrides.present & (Overrides::has_grid | Overrides::has_block | Overrides::has_shared);
  const Overrides overrides{.present = static_cast<std::uint8_t>(geometry | Overrides::has_device),
                            .device = gpu.device,
                            .geometry = wanted.overrides.geometry,
                            .checks = wanted.overrides.checks};

  const Request request{arguments.span(), overrides};
  std::vector<std::uint64_t> key = types_of(request);
  key.insert(key.end(), {reinterpret_cast<std::uintptr_t>(&dispatcher), gpu.device.index,
                         static_cast<std::uint64_t>(gpu.processors)});
  std::shared_ptr<OverloadTable>& overload = overloads_[key];
  if (!overload)
    overload =
        std::make_shared<OverloadTable>(dispatcher.workload(), options, request, gpu.device, gpu.processors);
  return std::make_shared<const BoundLaunch>(
      BoundLaunch{wanted, gpu, *overload, std::move(arguments), overrides});
}

}  // namespace hone::detail
