// The path of every launch. A warm one goes no further than `Dispatcher::find`.
#include "backends/registry.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/dispatch/launch_list.h"
#include "engine/dispatch/launch_resources.h"
#include "engine/dispatch/placement.h"
#include "engine/dispatch/scratch.h"

namespace hone::dispatch {

namespace {

/// Where a signature's first word has the overload's partition: above any number that a kernel's checks get.
constexpr int partition_shift = 52;

std::uint64_t word_of(const Overrides& overrides) {
  static_assert(offsetof(Overrides, device) == 2 && offsetof(Overrides, stream) == 8);
  std::uint64_t word = 0;
  std::memcpy(&word, static_cast<const void*>(&overrides), sizeof word);
  return word;
}

}  // namespace

[[gnu::always_inline]] inline std::uint64_t Dispatcher::first_word(std::span<ArgumentData> arguments,
                                                                   unsigned kinds,
                                                                   const Overrides& overrides) const {
  // Tensors carry their device in the signature; without them, or beside raw pointers, it must be found.
  constexpr auto tensor = static_cast<unsigned>(ArgumentKind::tensor);
  const bool is_placed = (kinds & (tensor | static_cast<unsigned>(ArgumentKind::pointer))) == placed_kinds_;
  std::uint64_t word = word_of(overrides);
  if (!is_placed) [[unlikely]] {
    const Device device = place(arguments, overrides);
    word |= std::uint64_t{std::bit_cast<std::uint16_t>(device)} << 16;
    if (counts_processors_)
      word |= static_cast<std::uint64_t>(partition_for(device, overrides)) << partition_shift;
  }
  return word;
}

template <std::size_t Count>
[[gnu::always_inline]] inline LaunchTarget Dispatcher::find(std::span<ArgumentData> arguments, unsigned kinds,
                                                            const Overrides& overrides, Launch& launch) {
  if (arguments.size() != (Count == std::dynamic_extent ? argument_count_ : Count)) [[unlikely]]
    refuse_count(arguments.size());
  const std::uint64_t word = first_word(arguments, kinds, overrides);
  const frontend::Inputs inputs{arguments.data(), overrides.geometry.data()};
  const Signature<Count> signature(word, std::span<const ArgumentData, Count>(arguments), launch);
  if (const OverloadSet* overloads = overloads_.find(signature)) [[likely]] {
    if (const Overload* overload = overloads->find(arguments.data())) [[likely]] {
      const TuningEntry* entry = overload->entries.find(inputs);
      if (const RankedConfigs* configs =
              entry != nullptr ? entry->configs.load(std::memory_order_acquire) : nullptr) [[likely]] {
        const LaunchTarget target = configs->find_target(inputs, launch);
        if (target.candidate != nullptr) [[likely]] {
          memory_hits_.add();
          return target;
        }
      }
    }
  }
  return find_cold(arguments, overrides, word, launch);
}

template <std::size_t Count>
[[gnu::hot]] void Dispatcher::launch_with(Dispatcher& dispatcher, std::span<ArgumentData> arguments,
                                          unsigned kinds, const Overrides& overrides) {
  Launch launch;
  const LaunchTarget target = dispatcher.find<Count>(arguments, kinds, overrides, launch);
  if (target.compiled == nullptr) [[unlikely]]
    return;
  if (target.compiled->resources) [[unlikely]]
    return dispatcher.launch_with_resources(target.compiled, arguments, kinds, overrides, launch);
  target.compiled->function->launch(launch.geometry, launch.parameters, overrides.stream.handle());
}

[[gnu::noinline]] void Dispatcher::launch_with_resources(const CompiledKernel* compiled,
                                                         std::span<ArgumentData> arguments, unsigned kinds,
                                                         const Overrides& overrides, Launch& launch) {
  Request request{arguments, overrides};
  const backend::StreamHandle stream = overrides.stream.handle();
  while (compiled != nullptr) {
    const std::uint64_t bytes = compiled->scratch_bytes(request.inputs());
    if (bytes == 0) return compiled->launch(request.inputs(), launch, nullptr, stream);
    std::optional<Scratch> scratch;
    acquire(scratch, bytes, compiled->resources->overload, request);
    if (scratch) return compiled->launch(request.inputs(), launch, scratch->data(), stream);
    compiled = overload_of(arguments, kinds, overrides).pick(request, launch).compiled;
  }
}

Dispatcher::Launcher Dispatcher::launcher_for(std::size_t count) {
  constexpr Launcher unrolled[] = {launch_with<2>, launch_with<3>, launch_with<4>, launch_with<5>,
                                   launch_with<6>, launch_with<7>, launch_with<8>};
  return count >= 2 && count <= 8 ? unrolled[count - 2] : launch_with<std::dynamic_extent>;
}

void Dispatcher::launch_unless_in_body(std::span<ArgumentData> arguments, unsigned kinds,
                                       const Overrides& overrides) {
  refuse_call_from_body(program_);
  launcher_(*this, arguments, kinds, overrides);
}

LaunchTarget Dispatcher::prepare(std::span<ArgumentData> arguments, unsigned kinds,
                                 const Overrides& overrides, Launch& launch) {
  return find<std::dynamic_extent>(arguments, kinds, overrides, launch);
}

Device Dispatcher::place(std::span<ArgumentData> arguments, const Overrides& overrides) const {
  const Device device = choose_device(arguments, overrides);
  for (ArgumentData& argument : arguments) {
    if (argument.type.kind != ArgumentKind::pointer) continue;
    argument.type.device = device;
    // It may reach any number of elements, unless an extent says otherwise.
    if (argument.bits != 0) argument.footprint.traits |= detail::Footprint::wide;
  }
  for (const Extent& extent : extents_) {
    ArgumentData& argument = arguments[extent.position];
    if (argument.type.kind != ArgumentKind::pointer || argument.bits == 0) continue;
    if (argument.type.item_size == 0) [[unlikely]] {
      if (extent.declared == DType::opaque) continue;
      argument.type.dtype = extent.declared;
      argument.type.item_size = static_cast<std::uint16_t>(size_of(extent.declared));
    }
    argument.size = evaluate(extent.elements, {arguments.data()});
    // Unsigned, so that a negative extent fails too. Elements have at most 2^16 bytes.
    if (static_cast<std::uint64_t>(argument.size) >> 47 != 0) [[unlikely]] {
      frontend::refuse_argument(program_.definition, program_.definition.passed[extent.position],
                                fmt::format("cannot have an extent of {}", argument.size));
    }
    argument.type.kind = ArgumentKind::tensor;
    argument.footprint = detail::Footprint::of(argument.bits, argument.type.item_size, argument.size);
    argument.footprint.traits |= detail::Footprint::from_extent;
  }
  return device;
}

[[gnu::noinline]] int Dispatcher::partition_for(Device device, const Overrides& overrides) {
  if (!device.is_cuda()) return 0;
  const backend::Device& gpu = backend::open_device(device);
  const int processors = gpu.processors_for(overrides.stream.handle());
  return processors != gpu.info().processors ? processors : 0;
}

[[gnu::noinline]] LaunchTarget Dispatcher::find_cold(std::span<const ArgumentData> arguments,
                                                     const Overrides& overrides, std::uint64_t word,
                                                     Launch& launch) {
  refuse_call_from_body(program_);
  const Request request{arguments, overrides};
  return overload_for(request, word, launch).pick(request, launch);
}

Overload& Dispatcher::overload_of(std::span<ArgumentData> arguments, unsigned kinds,
                                  const Overrides& overrides) {
  if (arguments.size() != argument_count_) refuse_count(arguments.size());
  Launch launch;
  return overload_for({arguments, overrides}, first_word(arguments, kinds, overrides), launch);
}

Overload& Dispatcher::overload_for(const Request& request, std::uint64_t word, Launch& launch) {
  const auto arguments = request.arguments;
  const Signature<std::dynamic_extent> signature(word, arguments, launch);
  OverloadSet* overloads = overloads_.find(signature);
  if (Overload* overload = overloads != nullptr ? overloads->find(arguments.data()) : nullptr)
    return *overload;
  const Device device = choose_device(arguments, request.overrides);
  check_placement(program_.definition, request, device);
  const auto fresh = std::make_shared<Overload>(program_, options_, request, device,
                                                static_cast<int>(word >> partition_shift));
  return overloads_.insert(signature, std::make_shared<OverloadSet>(arguments))
      .insert(arguments.data(), fresh);
}

void Dispatcher::refuse_count(std::size_t count) const {
  const frontend::Definition& definition = program_.definition;
  std::vector<std::string_view> names;
  names.reserve(definition.passed.size());
  for (const std::size_t parameter : definition.passed)
    names.push_back(definition.declaration.parameters[parameter].name);
  throw ArgumentError(fmt::format("{} takes {} argument{} ({}), but was given {}", program_.name(),
                                  names.size(), names.size() == 1 ? "" : "s", fmt::join(names, ", "), count));
}

}  // namespace hone::dispatch
