// hone-remote: talks to the remote cache for the process that started it, as cache/stores/redis_messages.h
// describes.
#include <sys/socket.h>
#include <valkey/alloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cache/client/client.h"
#include "cache/format/entry.h"
#include "cache/io/spawn.h"

namespace hone::cache::client {
namespace {

/// Firewalls and load balancers drop connections silently, but only ones that are idle for far longer.
constexpr double idle_seconds = 10;

/// libvalkey would take whatever memory a server's answer asks for.
void limit_allocations() {
  static constexpr std::size_t limit = 2 * max_entry_size;
  valkeyAllocFuncs functions{
      [](std::size_t size) { return size <= limit ? std::malloc(size) : nullptr; },
      [](std::size_t count, std::size_t size) {
        return count * size <= limit ? std::calloc(count, size) : nullptr;
      },
      [](void* memory, std::size_t size) { return size <= limit ? std::realloc(memory, size) : nullptr; },
      strdup, std::free};
  valkeySetAllocators(&functions);
}

std::optional<std::string> receive() { return receive_frame(spawned_socket, seconds_from_now(idle_seconds)); }

bool answer(const RedisReply& reply) {
  return send_frame(spawned_socket, encode(reply), seconds_from_now(idle_seconds));
}

void serve() try {
  std::optional<std::string> message = receive();
  if (!message) return;
  Client client(decode<RedisAddress>(*message));
  for (RedisReply reply; answer(reply) && (message = receive());)
    reply = client.serve(decode<RedisRequest>(*message));
} catch (const Failure& failure) {
  answer({failure.fault, failure.what()});
}

}  // namespace
}  // namespace hone::cache::client

int main(int count, char** arguments) try {
  using namespace hone::cache;
  if (count != 2) {
    std::fputs("hone-remote is started by the hone library; for the command line, see `hone --help`\n",
               stderr);
    return 2;
  }
  if (std::strcmp(arguments[1], redis_messages_version) != 0) {
    std::fputs("it is of another release of hone than the library; restart the program\n", stderr);
    return 1;
  }
  // The application's files, and above all its pipes and sockets, must close when it closes them.
  closefrom(spawned_socket + 1);
  std::signal(SIGPIPE, SIG_IGN);
  client::limit_allocations();
  client::serve();
  // Closing would not do, if the application forked while it was starting this program.
  shutdown(spawned_socket, SHUT_RDWR);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
