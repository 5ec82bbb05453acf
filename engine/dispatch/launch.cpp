// The path of every launch. What is warm stays in this file's first two functions.
#include "engine/dispatch/placement.h"
#include "engine/dispatch/signature.h"
#include "engine/dispatch/variant.h"

namespace hone::dispatch {

[[gnu::always_inline]] inline Pick Variant::find(std::span<ArgumentData> arguments, const Overrides& overrides,
                                                 Launch& launch) {
  if (arguments.size() != argument_count_) [[unlikely]] refuse_count(arguments.size());
  std::uint64_t storage[max_signature_words];
  Words signature(storage);
  if (overrides.present != 0 || !write_signature<false>(arguments, signature)) {
    const Device device = place(arguments, overrides);
    signature = Words(storage);
    signature.push(std::uint64_t{1} << 63 | overrides.present << 16 | std::bit_cast<std::uint16_t>(device));
    write_signature<true>(arguments, signature);
  }

  const frontend::Inputs inputs{arguments.data(), overrides.geometry.data()};
  if (const Site* site = sites_.find(signature)) [[likely]] {
    if (const Choice* choice = site->choices.find(inputs)) [[likely]] {
      launch.point_at(arguments);
      const Pick pick = choice->pick_warm(inputs, launch);
      if (pick.candidate != nullptr) [[likely]] {
        memory_hits_.add();
        return pick;
      }
    }
  }
  return find_cold({arguments, overrides}, Words(signature), launch);
}

void Variant::launch(std::span<ArgumentData> arguments, const Overrides& overrides) {
  Launch launch;
  const Pick pick = find(arguments, overrides, launch);
  if (pick.instance == nullptr) [[unlikely]] return;
  pick.instance->function->launch(launch.shape.geometry, launch.parameters, overrides.stream.handle());
}

Pick Variant::prepare(std::span<ArgumentData> arguments, const Overrides& overrides, Launch& launch) {
  return find(arguments, overrides, launch);
}

Device Variant::place(std::span<ArgumentData> arguments, const Overrides& overrides) const {
  const Device device = choose_device(arguments, overrides);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    ArgumentData& argument = arguments[i];
    if (argument.type.kind != ArgumentKind::pointer) continue;
    argument.type.device = device;
    if (!extents_[i] || argument.bits == 0 || argument.type.item_size == 0) continue;
    argument.size = evaluate(*extents_[i], {arguments.data()});
    // Unsigned, so that a negative extent fails too. Elements have at most 2^16 bytes.
    if (static_cast<std::uint64_t>(argument.size) >> 47 != 0) [[unlikely]] {
      frontend::refuse_argument(program_.definition, program_.definition.passed[i],
                                fmt::format("cannot have an extent of {}", argument.size));
    }
    argument.type.kind = ArgumentKind::tensor;
  }
  return device;
}

[[gnu::noinline]] Pick Variant::find_cold(const Request& request, const Words& signature, Launch& launch) {
  Site* site = sites_.find(signature);
  if (site == nullptr) {
    const Device device = choose_device(request.arguments, request.overrides);
    check_placement(program_.definition, request, device);
    site = &sites_.insert(signature, std::make_shared<Site>(program_, selection_, request, device));
  }
  return site->pick(request, launch);
}

void Variant::refuse_count(std::size_t count) const {
  const frontend::Definition& definition = program_.definition;
  std::vector<std::string_view> names;
  names.reserve(definition.passed.size());
  for (const std::size_t parameter : definition.passed) names.push_back(definition.declaration.parameters[parameter].name);
  throw ArgumentError(fmt::format("{} takes {} argument{} ({}), but was given {}", program_.name(), names.size(),
                                  names.size() == 1 ? "" : "s", fmt::join(names, ", "), count));
}

}  // namespace hone::dispatch
