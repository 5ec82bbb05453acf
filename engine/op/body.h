// The body of an op. The op's declaration is made up from the body's parameters, so all from a signature to a
// config is found as for a kernel.
#pragma once

#include <hone/op.h>
#include <memory>

#include "engine/dispatch/compiled_kernel.h"
#include "engine/support/locks.h"

namespace hone::detail {

struct Body : OpBody {
  /// Call it once. When the last copy of the result goes, so does `function`, and with it the kernels that
  /// it has captured: a background tuning must not keep their engine alive, or use what the application
  /// has destroyed.
  static std::shared_ptr<void> lend(const std::shared_ptr<Body>& body);
  /// Whoever has no handle of the op holds this to read `function`.
  KeyLock lock() const { return KeyLock({0, reinterpret_cast<std::uintptr_t>(this)}); }
};

/// The callee of all the configs of one overload.
struct BoundBody : Callee {
  /// Throws ArgumentError if the arguments do not suit.
  BoundBody(Body& its_body, const frontend::Scope& scope, const Request& request);

  Body& body;
};

/// `signature` is a name, and perhaps the parameters' names in parentheses. Throws SourceError.
frontend::Definition define_op(std::string_view signature, const OpBody& body,
                               const std::vector<std::string>& directives);

}  // namespace hone::detail
