// The Workload of an op.
#pragma once

#include <hone/op.h>
#include <memory>

#include "engine/dispatch/workload.h"

namespace hone::detail {

struct Op {
  std::shared_ptr<Workload> workload;
  /// As `Body::lend` says.
  std::shared_ptr<void> lease;
};

/// As `Engine::op`.
Op make_op(Runtime& runtime, std::string_view signature, const std::vector<std::string>& directives,
           OpBody body);

}  // namespace hone::detail
