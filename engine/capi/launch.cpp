// A launch from C. The usual one goes straight to the dispatcher, and touches no count of references, which
// all threads would share.
#include "engine/capi/arguments.h"
#include "engine/capi/modifiers.h"

namespace hone::capi {
namespace {

using detail::KernelParts;

/// With these, the frame fits in a page.
constexpr std::size_t max_direct_arguments = 40;

/// Returns false, with nothing launched, for what is rare or wrong.
[[gnu::always_inline]] inline bool launch_directly(const Kernel& kernel, std::span<const hone_arg> args,
                                                   const detail::Overrides& overrides) {
  if (args.size() > max_direct_arguments) return false;
  alignas(ArgumentData) std::byte room[max_direct_arguments * sizeof(ArgumentData)];
  auto* const arguments = reinterpret_cast<ArgumentData*>(room);
  ArgumentData* next = arguments;
  unsigned kinds = 0;
  try {
    for (const hone_arg& given : args) {
      if (given.name != nullptr || !read_single(given, *next)) [[unlikely]]
        return false;
      kinds |= static_cast<unsigned>(next++->type.kind);
    }
  } catch (const ArgumentError&) {
    // The other way says which argument it was.
    return false;
  }
  KernelParts::dispatcher(kernel).launch({arguments, args.size()}, kinds, overrides);
  return true;
}

[[gnu::noinline]] bool launch_with_overrides(const Kernel& kernel, std::span<const hone_arg> args,
                                             std::span<const hone_modifier> modifiers) {
  detail::Overrides overrides = KernelParts::overrides(kernel);
  for (const hone_modifier& modifier : modifiers) {
    if (!set_override(kernel, modifier, overrides)) return false;
  }
  return launch_directly(kernel, args, overrides);
}

[[gnu::noinline]] void launch_any(const Kernel& kernel, std::span<const hone_arg> args) {
  kernel.launch_list(Arguments(kernel.name(), args.data(), args.size()).list());
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

[[gnu::hot]] hone_status hone_launch(const hone_kernel* kernel, const hone_arg* args, size_t count,
                                     const hone_modifier* modifiers, size_t modifier_count) {
  return guarded(__func__, [&] {
    const hone::Kernel& loaded = need(kernel, "kernel").kernel;
    const std::span given = need_array(args, count, "args");
    const bool is_launched =
        modifier_count == 0
            ? launch_directly(loaded, given, KernelParts::overrides(loaded))
            : launch_with_overrides(loaded, given, need_array(modifiers, modifier_count, "modifiers"));
    if (!is_launched) [[unlikely]]
      launch_any(modified(kernel, modifiers, modifier_count), given);
  });
}

hone_status hone_measure(const hone_kernel* kernel, const hone_arg* args, size_t count,
                         const hone_modifier* modifiers, size_t modifier_count, double* microseconds) {
  return guarded(__func__, [&] {
    double& time = need(microseconds, "microseconds");
    const hone::Kernel changed = modified(kernel, modifiers, modifier_count);
    time = changed.measure_list(Arguments(changed.name(), args, count).list());
  });
}
