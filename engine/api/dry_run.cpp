// What `hone tune` asks of a launch before it makes its tensors.
#include <hone/kernel.h>

#include "engine/kernel/variant_setup.h"
#include "engine/records/record_store.h"
#include "engine/resolve/record_resolver.h"
#include "engine/resolve/resolver.h"
#include "engine/resolve/selection.h"

namespace hone {

Kernel Kernel::needing_change() const {
  Kernel changed = *this;
  changed.overrides_.present |= detail::Overrides::needs_change;
  return changed;
}

detail::TuningGroup Kernel::tuning_group(std::span<const Argument> arguments) const {
  detail::FlatCall call(*dispatcher_, detail::data_of(arguments), kinds_of(arguments));
  detail::TableReader reader(call.dispatcher());
  detail::OverloadTable& overload = reader.overload_for(call.arguments(), call.kinds(), overrides_);
  return {detail::record_key_of(overload, {call.arguments(), overrides_}).traits.key.hex(),
          overload.info.model, overload.is_tunable};
}

bool Kernel::needs_trials(std::span<const Argument> arguments) const {
  detail::FlatCall call(*dispatcher_, detail::data_of(arguments), kinds_of(arguments));
  detail::TableReader reader(call.dispatcher());
  detail::OverloadTable& overload = reader.overload_for(call.arguments(), call.kinds(), overrides_);
  // Only real memory tells how far such a pointer reaches.
  if (overload.is_tunable && std::ranges::any_of(call.arguments(), detail::is_unsized)) return true;
  const detail::Request request{.arguments = call.arguments(), .overrides = overrides_, .is_dry_run = true};
  try {
    detail::Launch launch;
    if (detail::resolve(overload, request, launch).callee == nullptr) return false;
  } catch (const detail::TrialsNeeded&) {
    return true;
  }
  if (overload.is_tunable) {
    // A host that has the record must have the binary that checks at new shapes are compared with.
    detail::find_default(overload, request);
    detail::RecordStore(overload.program, overload.device)
        .share(detail::record_key_of(overload, request).traits.key);
  }
  return detail::specializes_automatically(overload.program);
}

}  // namespace hone
