#include "engine/resolve/overruns.h"

#include "engine/records/record_key.h"
#include "engine/support/locks.h"

namespace hone::detail {
namespace {

/// Bounds the trials, and what a slot keeps of them.
constexpr std::size_t max_tried = 256;

/// `error` is empty for arguments that have passed.
void note(RecordSlot& slot, const cache::Digest& arguments, const std::string& error) {
  const auto lock = lock_state();
  slot.overruns[arguments] = error;
  if (std::ranges::all_of(slot.overruns, [](const auto& tried) { return tried.second.empty(); }))
    slot.overruns.clear();
  slot.advance_generation();
}

}  // namespace

void note_overrun(RecordSlot& slot, const Request& request, const std::string& error) {
  note(slot, digest_of(request.arguments), error);
}

void suspect_overrun(RecordSlot& slot) { note(slot, {}, "on seeded values"); }

void refuse_overrun(RecordSlot& slot, const TrialContext& context) {
  const cache::Digest arguments = digest_of(context.request.arguments);
  std::string known;
  {
    const auto lock = lock_state();
    if (slot.overruns.empty()) return;
    const auto tried = slot.overruns.find(arguments);
    if (tried != slot.overruns.end()) known = tried->second;
    if (known.empty() && (tried != slot.overruns.end() || slot.overruns.size() >= max_tried)) return;
  }
  // Even a launch that has failed is tried again, since the fault may have lain in its tensors' values.
  try {
    if (context.overload.backend.is_capturing(context.request.overrides.stream.handle()))
      throw trial::Unavailable("its stream is being captured");
    LaunchBench(context).begin_trials();
  } catch (const Overrun& overrun) {
    note(slot, arguments, overrun.what());
    throw;
  } catch (const trial::Unavailable&) {
    if (!known.empty()) throw Overrun(known);
    return;
  }
  note(slot, arguments, "");
}

}  // namespace hone::detail
