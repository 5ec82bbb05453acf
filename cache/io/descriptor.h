#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace hone::cache {

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of `open` or the like, and leaves `errno` to explain a failure. An application
  /// that has closed a standard stream may still print to it, so those numbers are never kept.
  explicit Descriptor(int number) : number_(number) {
    if (number < 0 || number > STDERR_FILENO) return;
    number_ = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_quietly(number);
  }
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close_quietly(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  /// Negative if there is none.
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  static void close_quietly(int number) {
    const int error = errno;
    close(number);
    errno = error;
  }

  int number_ = -1;
};

/// Repeats a system call for as long as signals interrupt it.
auto uninterrupted(const auto& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

}  // namespace hone::cache
