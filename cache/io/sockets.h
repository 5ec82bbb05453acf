// Bytes and open files over a stream socket, with waits that the caller bounds.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "cache/io/descriptor.h"

namespace hone::cache {

/// Blocks until the socket may be ready for these `poll` events. False gives up.
using SocketWait = std::function<bool(short events)>;

/// False if the peer is gone or `wait` gave up. Never raises SIGPIPE.
bool send_all(int socket, std::string_view bytes, std::span<const int> files, const SocketWait& wait);

/// Fills `bytes`, and adds to `files` those that come with them. False if the peer is gone or `wait` gave up.
bool receive_all(int socket, std::span<char> bytes, std::vector<Descriptor>& files, const SocketWait& wait);

}  // namespace hone::cache
