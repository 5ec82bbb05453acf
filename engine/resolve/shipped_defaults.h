// When the default config serves a launch that has no record, because a bundle was built for that.
#pragma once

#include <optional>
#include <string>

#include "engine/dispatch/overload_table.h"

namespace hone::detail {

/// The reason why the launch runs untuned, if it has a shipment and may not be tuned or cannot be. There is
/// none under the caller's own check, which the default has never passed.
std::optional<std::string> why_shipped_default_serves(OverloadTable& overload, const Request& request);

/// Where there is none such: what a bundle has to do with that, as a sentence to end a message with.
std::string why_no_default_serves(const Overload& overload);

}  // namespace hone::detail
