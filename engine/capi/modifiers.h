// From `hone_modifier`s to a changed kernel, or to the overrides of one launch.
#pragma once

#include "engine/capi/handles.h"
#include "engine/capi/types.h"
#include "engine/dispatch/dispatcher.h"

namespace hone::detail {

struct KernelParts {
  static Dispatcher& dispatcher(const Kernel& kernel) { return *kernel.dispatcher_; }
  static const Overrides& overrides(const Kernel& kernel) { return kernel.overrides_; }
  static Overrides& overrides(Kernel& kernel) { return kernel.overrides_; }
};

}  // namespace hone::detail

namespace hone::capi {

/// Does what the Kernel's modifier of that kind does. Returns false for a kind that needs more than that:
/// another dispatcher, other checks, or a refusal.
[[gnu::always_inline]] inline bool set_override(const Kernel& kernel, const hone_modifier& modifier,
                                                detail::Overrides& overrides) {
  using detail::LaunchGeometry;
  using detail::Overrides;
  const auto set_geometry = [&](Overrides::Bit bit, std::size_t slot, std::size_t count) {
    if (detail::KernelParts::dispatcher(kernel).program().definition.host.is_op) return false;
    overrides.present |= bit;
    std::memcpy(&overrides.geometry[slot], modifier.as.numbers, count * sizeof(std::int64_t));
    return true;
  };
  switch (modifier.kind) {
    case HONE_MODIFY_STREAM:
      overrides.stream = modifier.as.stream;
      overrides.present =
          static_cast<std::uint8_t>((overrides.present & ~unsigned{Overrides::has_stream}) |
                                    (modifier.as.stream != nullptr ? Overrides::has_stream : 0));
      return true;
    case HONE_MODIFY_DEVICE:
      overrides.device = device_from(modifier.as.device);
      overrides.present |= Overrides::has_device;
      return true;
    case HONE_MODIFY_GRID: return set_geometry(Overrides::has_grid, LaunchGeometry::grid_slot, 3);
    case HONE_MODIFY_BLOCK: return set_geometry(Overrides::has_block, LaunchGeometry::block_slot, 3);
    case HONE_MODIFY_SHARED: return set_geometry(Overrides::has_shared, LaunchGeometry::shared_slot, 1);
    default: return false;
  }
}

/// Once a change has been made, making it again takes no lock. Only text and references allocate.
Kernel modified(const hone_kernel* kernel, const hone_modifier* modifiers, std::size_t count);

}  // namespace hone::capi
