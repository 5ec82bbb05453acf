#include "cache/stores/redis_connection.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

#include "backends/installation.h"
#include "cache/format/archive.h"
#include "cache/io/spawn.h"

namespace hone::cache {
namespace {

/// The most that the program gets to load itself and its certificates.
constexpr double start_seconds = 10;

/// What the program has written to standard error, as when the loader lacks a library.
std::string last_words(const Descriptor& errors) {
  std::array<char, 300> bytes{};
  const ssize_t count = read(errors.get(), bytes.data(), bytes.size());
  const std::string text = count > 0 ? std::string(bytes.data(), count) : "it gave no answer";
  return text.substr(0, text.find('\n'));
}

}  // namespace

RedisReply RedisConnection::start() {
  std::string program = backend::private_folder() / "hone-remote";
  const auto fail = [&](const std::string& cause) {
    stop();
    return RedisReply{RedisFault::lasting, fmt::format("cannot start {}: {}", program, cause)};
  };
  std::array<int, 2> sockets{-1, -1};
  std::array<int, 2> pipes{-1, -1};
  const bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 &&
                       pipe2(pipes.data(), O_CLOEXEC | O_NONBLOCK) == 0;
  socket_ = Descriptor(sockets[0]);
  const Descriptor errors(pipes[0]);
  {
    const Descriptor its_socket(sockets[1]);
    const Descriptor its_errors(pipes[1]);
    std::string version = redis_messages_version;
    const std::array<char*, 3> arguments{program.data(), version.data(), nullptr};
    parent_ = getpid();
    const int error = is_open ? spawn(program_, arguments.data(), its_socket.get(), its_errors.get()) : errno;
    if (error == ENOENT)
      return fail(
          "it is missing; keep the whole folder lib/hone beside libhone.so, from a build with "
          "HONE_REMOTE_CACHE=ON");
    if (error != 0) return fail(std::generic_category().message(error));
  }
  const std::optional<RedisReply> reply = exchange(encode(address_), seconds_from_now(start_seconds));
  if (!reply) return fail(last_words(errors));
  if (reply->fault != RedisFault::none) stop();
  return *reply;
}

void RedisConnection::stop() {
  const pid_t program = std::exchange(program_, 0);
  // If the application has reaped it, the id may be another process's.
  if (program != 0 && parent_ == getpid() && waitpid(program, nullptr, WNOHANG) == 0) {
    kill(program, SIGKILL);
    uninterrupted([&] { return waitpid(program, nullptr, 0); });
  }
  socket_ = {};
}

std::optional<RedisReply> RedisConnection::exchange(std::string_view message, Deadline deadline) {
  const std::optional<std::string> answer =
      send_frame(socket_.get(), message, deadline) ? receive_frame(socket_.get(), deadline) : std::nullopt;
  return answer ? try_decode<RedisReply>(*answer) : std::nullopt;
}

RedisConnection::Outcome RedisConnection::call(RedisRequest request) {
  if (parent_ != getpid()) stop();
  const double allowed = request.seconds;
  for (;; request.is_repeat = true) {
    const bool is_new = program_ == 0;
    if (is_new) {
      if (RedisReply reply = start(); reply.fault != RedisFault::none) return {std::move(reply)};
    }
    const Deadline deadline = seconds_from_now(request.seconds);
    std::optional<RedisReply> reply = exchange(encode(request), deadline);
    request.seconds = seconds_until(deadline);
    const double taken = allowed - request.seconds;
    if (reply) return {std::move(*reply), taken};
    stop();
    if (request.seconds <= 0) return {{RedisFault::timed_out, redis_timed_out}, taken};
    // One that is not new has most likely left because it was idle.
    if (is_new) return {{RedisFault::unreachable, "the program hone-remote ended without an answer"}, taken};
  }
}

}  // namespace hone::cache
