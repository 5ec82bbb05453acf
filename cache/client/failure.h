// What can go wrong with a server, each with its remedy.
#pragma once

#include <stdexcept>

#include "cache/stores/redis_messages.h"

namespace hone::cache::client {

/// The message holds no password.
class Failure : public std::runtime_error {
 public:
  Failure(RedisFault kind, const std::string& message) : std::runtime_error(message), fault(kind) {}

  RedisFault fault;
};

/// For an error that the server has answered with.
Failure server_failure(std::string_view text);

/// For a context's `err` and `errstr`, which in a cluster may also be a server's answer. `hint` names a
/// further cause of a connection that closes or stays silent.
Failure library_failure(int code, std::string_view text, std::string_view hint = {});

/// For the message of a failed AUTH.
Failure login_failure(std::string_view answer);

}  // namespace hone::cache::client
