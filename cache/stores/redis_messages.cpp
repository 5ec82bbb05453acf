#include "cache/stores/redis_messages.h"

#include <poll.h>

#include <cmath>

#include "cache/format/entry.h"

namespace hone::cache {
namespace {

using Seconds = std::chrono::duration<double>;

SocketWait wait_until(int socket, Deadline deadline) {
  return [=](short events) {
    pollfd watched{socket, events};
    return uninterrupted([&] {
             return poll(&watched, 1,
                         static_cast<int>(std::ceil(1000 * std::max(0.0, seconds_until(deadline)))));
           }) > 0;
  };
}

}  // namespace

Deadline seconds_from_now(double seconds) {
  return Deadline::clock::now() + std::chrono::duration_cast<Deadline::duration>(Seconds(seconds));
}

double seconds_until(Deadline deadline) { return Seconds(deadline - Deadline::clock::now()).count(); }

bool send_frame(int socket, std::string_view bytes, Deadline deadline) {
  return send_all(socket, encode(bytes), {}, wait_until(socket, deadline));
}

std::optional<std::string> receive_frame(int socket, Deadline deadline) {
  const SocketWait wait = wait_until(socket, deadline);
  std::vector<Descriptor> files;
  std::uint64_t size = 0;
  if (!receive_all(socket, {reinterpret_cast<char*>(&size), sizeof size}, files, wait) ||
      size > 2 * max_entry_size)
    return std::nullopt;
  std::string bytes(size, '\0');
  if (!receive_all(socket, bytes, files, wait)) return std::nullopt;
  return bytes;
}

}  // namespace hone::cache
