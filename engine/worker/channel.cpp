#include "engine/worker/channel.h"

#include "cache/io/sockets.h"

namespace hone::worker {
namespace {

/// Larger than any source or binary; it keeps stray bytes from being taken for a length.
constexpr std::uint64_t max_body_size = std::uint64_t{1} << 31;

struct Header {
  std::uint64_t type = 0;
  std::uint64_t length = 0;
};

}  // namespace

bool send_message(int socket, MessageType type, std::string_view body, std::span<const int> files,
                  const Wait& wait) {
  const Header header{static_cast<std::uint64_t>(type), body.size()};
  // In one piece, so that the peer wakes once.
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += body;
  return cache::send_all(socket, bytes, files, wait);
}

std::optional<Message> receive_message(int socket, const Wait& wait) {
  Header header;
  Message message;
  if (!cache::receive_all(socket, {reinterpret_cast<char*>(&header), sizeof header}, message.files, wait) ||
      header.type > static_cast<std::uint64_t>(MessageType::failure) || header.length > max_body_size) {
    return std::nullopt;
  }
  message.type = static_cast<MessageType>(header.type);
  message.body.resize(header.length);
  if (!cache::receive_all(socket, message.body, message.files, wait)) return std::nullopt;
  return message;
}

}  // namespace hone::worker
