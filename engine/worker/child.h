// A spawned program, as the operating system sees it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hone::worker {

/// Works whether or not the application ignores SIGCHLD or reaps children itself. In the child of a
/// fork, its destructor leaves the process alone.
class Child {
 public:
  /// The program gets all the process's cores, a process group of its own, default signal handling, /dev/null
  /// for standard input and output, `errors` for standard error and `socket` as descriptor 3. Both must be
  /// numbered above 2. Throws DeviceError.
  Child(const std::filesystem::path& program, std::vector<std::string> arguments, int socket, int errors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// False in the child of a fork, which must not use anything below.
  bool is_ours() const;
  bool has_ended();
  /// Kills it unless it ends within `grace`, and reaps it.
  void end(std::chrono::milliseconds grace);
  /// Whether a signal has stopped it, and none has continued it yet.
  bool is_suspended() const;
  /// How long its main thread has waited for a core in all. 0 where the system does not tell.
  std::chrono::nanoseconds time_queued() const;
  /// False if the application has reaped it.
  bool has_known_end() const { return status_.has_value(); }
  /// Whether it has died of a signal that is no fault of its own.
  bool was_killed() const;
  /// Such as "was killed by SIGSEGV".
  std::string ending() const;

 private:
  bool ends_within(std::chrono::milliseconds limit);

  pid_t parent_;
  /// 0 once it has ended: the id may then be another process's.
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace hone::worker
