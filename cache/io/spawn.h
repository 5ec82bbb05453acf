// Starts one of hone's own programs.
#pragma once

#include <sys/types.h>

namespace hone::cache {

/// The descriptor as which the program finds its socket.
inline constexpr int spawned_socket = 3;

/// The program gets a process group of its own, default signal handling, /dev/null for standard input and
/// output, and `errors` for standard error. Both descriptors must be numbered above 2. Returns an error
/// number, or 0.
int spawn(pid_t& id, char* const* arguments, int socket, int errors);

}  // namespace hone::cache
