// Leases: keys that expire, and that only their holder renews or releases.
//
//   lease := token "@" time
//   time  := 16 digits: the millisecond, by the holder's steady clock, until which the lease surely has
//            a fifth of its duration left
#pragma once

#include "cache/client/session.h"

namespace hone::cache::client {

/// False if another token holds it.
bool take_lease(Session& session, const RedisRequest& request);

/// The ways to change a lease only if it is one's own, the best first. Servers and users differ in which they
/// allow.
enum class Renewal : std::uint8_t {
  /// EVAL.
  script,
  /// WATCH, MULTI and EXEC.
  transaction,
  /// GET and SET alone. They are two steps, so a lease that is near its end is left to expire.
  timed,
};

/// Throws Failure if the server does not allow `way`. A failed transaction leaves the session unfit for use.
void renew_lease(Session& session, const RedisRequest& request, Renewal way);

}  // namespace hone::cache::client
