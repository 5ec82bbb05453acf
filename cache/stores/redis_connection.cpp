#include "cache/stores/redis_connection.h"

#include <hiredis/hiredis.h>
#include <poll.h>
#include <sys/socket.h>

#include <system_error>

#include "cache/format/entry.h"
#include "cache/io/descriptor.h"

namespace hone::cache {

RedisConnection::RedisConnection(const RedisAddress& address, Deadline deadline)
    : context_(redisConnectNonBlock(address.host.c_str(), address.port), redisFree) {
  if (!context_ || context_->err != 0) throw StoreError(context_ ? context_->errstr : "out of memory");
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  if (!address.password.empty()) {
    try {
      call(address.user.empty() ? std::vector<std::string_view>{"AUTH", address.password}
                                : std::vector<std::string_view>{"AUTH", address.user, address.password},
           deadline);
    } catch (const ServerRefusal&) {
      // Its words are left out: a server may quote what it was sent.
      throw StoreError("it refused the user or password");
    }
  }
  if (address.database != 0) call({"SELECT", std::to_string(address.database)}, deadline);
}

bool RedisConnection::is_usable() const {
  pollfd socket{context_->fd, POLLIN};
  return owner_ == getpid() && poll(&socket, 1, 0) == 0;
}

void RedisConnection::wait_for(short events, Deadline deadline) const {
  pollfd socket{context_->fd, events};
  const int ready = uninterrupted([&] {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now()).count();
    return left > 0 ? poll(&socket, 1, static_cast<int>(left)) : 0;
  });
  if (ready <= 0) throw StoreError("it did not answer in time");
}

std::optional<std::string> RedisConnection::call(const std::vector<std::string_view>& words,
                                                 Deadline deadline) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), starts.data(), sizes.data());
  if (size < 0) throw StoreError("out of memory");
  const std::unique_ptr<char, void (*)(char*)> command(text, redisFreeCommand);

  // Not by hiredis, whose writes raise SIGPIPE in the application.
  for (std::string_view rest(text, static_cast<std::size_t>(size)); !rest.empty();) {
    wait_for(POLLOUT, deadline);
    const ssize_t sent = send(context_->fd, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR)
      throw StoreError(std::generic_category().message(errno));
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }

  void* answer = nullptr;
  for (bool is_first = true; answer == nullptr; is_first = false) {
    wait_for(POLLIN, deadline);
    if (redisBufferRead(context_.get()) != REDIS_OK) throw StoreError(context_->errstr);
    // No request here is answered by an array, for which hiredis would allocate whatever the count says.
    const redisReader& reader = *context_->reader;
    if (is_first && reader.pos < reader.len && reader.buf[reader.pos] == '*')
      throw StoreError("its answer makes no sense");
    if (reader.len > max_entry_size + 1024) throw StoreError("its answer is past the limit for one entry");
    if (redisGetReplyFromReader(context_.get(), &answer) != REDIS_OK)
      throw StoreError("its answer is not Redis's protocol");
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(answer), freeReplyObject);
  if (reply->type == REDIS_REPLY_NIL) return std::nullopt;
  std::string result =
      reply->str != nullptr ? std::string(reply->str, reply->len) : std::to_string(reply->integer);
  if (reply->type == REDIS_REPLY_ERROR) throw ServerRefusal("it says: " + result.substr(0, 100));
  return result;
}

}  // namespace hone::cache
