// Child processes for tests and benchmarks: forks, and a Redis server on loopback.
#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace hone::testing {

/// Runs `body` in a fork, whose exit status it gives. Killed if it is not waited for.
class Child {
 public:
  explicit Child(const std::function<int()>& body) : id_((std::fflush(nullptr), fork())) {
    if (id_ < 0) throw std::runtime_error("cannot fork");
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      _exit(body());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      _exit(99);
    }
  }
  Child(Child&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  ~Child() {
    signal(SIGKILL);
    wait();
  }

  pid_t id() const { return id_; }
  void signal(int number) const {
    if (id_ != 0) kill(id_, number);
  }
  /// -1 if a signal ended it.
  int wait() {
    int status = -1;
    if (id_ != 0) waitpid(std::exchange(id_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  pid_t id_;
};

class RedisServer {
 public:
  static bool is_installed() { return std::system("command -v redis-server >/dev/null") == 0; }

  /// `options` are further words for its command line, which prevail.
  explicit RedisServer(const std::string& password = "", std::vector<std::string> options = {},
                       std::uint16_t number = free_port())
      : port(number), process([&] {
          dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
          options.insert(options.begin(),
                         {"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(port), "--save", "",
                          "--dir", "/", "--requirepass", password});
          std::vector<char*> words(options.size() + 1);
          for (std::size_t i = 0; i < options.size(); ++i) words[i] = options[i].data();
          return execvp(words[0], words.data());
        }) {
    for (int attempt = 0; !answers(); ++attempt) {
      if (attempt == 1000) throw std::runtime_error("redis-server did not start");
      usleep(10'000);
    }
  }

  std::string url(const std::string& credentials = "") const {
    return "redis://" + credentials + "127.0.0.1:" + std::to_string(port);
  }

  static std::uint16_t free_port() {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(probe, generic, size) != 0 || getsockname(probe, generic, &size) != 0)
      throw std::runtime_error("no port is free");
    close(probe);
    return ntohs(address.sin_port);
  }

  const std::uint16_t port;
  Child process;

 private:
  static sockaddr_in loopback(std::uint16_t number) {
    return {AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}};
  }

  bool answers() const {
    const sockaddr_in address = loopback(port);
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    const bool connected = connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    return connected;
  }
};

}  // namespace hone::testing
