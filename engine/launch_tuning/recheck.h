// Checks a stored record's winner again, without timing anything. That is due if an earlier release made the
// record, if an op's body describes work that it has not seen, or if a verifier has no name.
#pragma once

#include "engine/launch_tuning/launch_bench.h"
#include "engine/records/record_store.h"

namespace hone::detail {

/// Whether the record's best config for these arguments may serve as it is.
bool is_vouched_for(const stored::Record& record, const Overload& overload, const Request& request);

/// A copy in which all configs that are ranked count as checked, or none does.
RecordPointer with_checks(stored::Record record, bool are_checked);

struct Rechecked {
  /// Each config that failed has given way to the next.
  stored::Record record;
  /// Whether it is worth storing.
  bool is_news = false;
  /// No config is left, or the ranking was made for another verifier.
  bool wants_tuning = false;
};

/// Throws trial::Unavailable, also for want of a binary; and Overrun.
Rechecked recheck(const stored::Record& record, const TrialContext& context);

}  // namespace hone::detail
