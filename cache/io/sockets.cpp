#include "cache/io/sockets.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

namespace hone::cache {
namespace {

/// The kernel's limit for one message.
constexpr std::size_t max_files = 253;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(max_files * sizeof(int))> bytes{};
};

bool may_retry(short events, const SocketWait& wait) {
  return errno == EINTR || (errno == EAGAIN && wait(events));
}

}  // namespace

bool send_all(int socket, std::string_view bytes, std::span<const int> files, const SocketWait& wait) {
  while (!bytes.empty()) {
    iovec part{const_cast<char*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    Control control;
    if (!files.empty()) {
      message.msg_control = &control;
      message.msg_controllen = CMSG_SPACE(files.size_bytes());
      cmsghdr* rights = CMSG_FIRSTHDR(&message);
      rights->cmsg_len = CMSG_LEN(files.size_bytes());
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(rights), files.data(), files.size_bytes());
    }
    const ssize_t count = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && may_retry(POLLOUT, wait)) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
    files = {};
  }
  return true;
}

bool receive_all(int socket, std::span<char> bytes, std::vector<Descriptor>& files, const SocketWait& wait) {
  while (!bytes.empty()) {
    iovec part{bytes.data(), bytes.size()};
    Control control;
    msghdr message{
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    const ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0 && may_retry(POLLIN, wait)) continue;
    if (count <= 0) return false;
    const cmsghdr* rights = CMSG_FIRSTHDR(&message);
    if (rights != nullptr && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
      for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
        files.emplace_back(number);
      }
    }
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace hone::cache
