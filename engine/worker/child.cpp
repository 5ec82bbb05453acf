#include "engine/worker/child.h"

#include <fmt/format.h>
#include <hone/error.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <system_error>
#include <thread>

#include "backends/cores.h"
#include "cache/io/descriptor.h"
#include "cache/io/spawn.h"
#include "engine/worker/protocol.h"

namespace hone::worker {
namespace {

using namespace std::chrono_literals;

static_assert(socket_number == cache::spawned_socket);

/// Tearing down a GPU context takes a moment. A process stuck in a driver for longer is left behind.
constexpr auto kill_limit = 10s;

std::string signal_name(int number) {
  switch (number) {
    case SIGSEGV: return "SIGSEGV (an invalid memory access)";
    case SIGBUS: return "SIGBUS (an invalid memory access)";
    case SIGFPE: return "SIGFPE (perhaps an integer division by zero)";
    case SIGILL: return "SIGILL (a trap or an illegal instruction)";
    case SIGTRAP: return "SIGTRAP (a trap)";
    case SIGABRT: return "SIGABRT (an abort or a failed assertion)";
    case SIGKILL: return "SIGKILL (perhaps for want of memory)";
    default: return fmt::format("signal {}", number);
  }
}

}  // namespace

Child::Child(const std::filesystem::path& program, std::vector<std::string> arguments, int socket, int errors)
    : parent_(getpid()) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  // A program inherits the cores of the thread that starts it, which may be bound to one.
  const backend::CoreSet own_cores = backend::CoreSet::of_thread();
  const backend::CoreSet all_cores = backend::CoreSet::of_process();
  if (own_cores != all_cores) all_cores.apply();
  const int error = cache::spawn(id_, pointers.data(), socket, errors);
  if (own_cores != all_cores) own_cores.apply();
  if (error != 0) {
    throw DeviceError(fmt::format("cannot start the worker {}: {}{}", program.string(),
                                  std::generic_category().message(error),
                                  error == ENOENT ? "; install it together with the library" : ""));
  }
}

Child::~Child() {
  if (is_ours()) end(0ms);
}

bool Child::is_ours() const { return getpid() == parent_; }

bool Child::has_ended() {
  if (id_ == 0) return true;
  int status = 0;
  const pid_t result = cache::uninterrupted([&] { return waitpid(id_, &status, WNOHANG); });
  if (result == 0) return false;
  // An error means that it has been reaped already.
  if (result > 0) status_ = status;
  id_ = 0;
  return true;
}

bool Child::ends_within(std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto pause = 100us; !has_ended(); pause = std::min(2 * pause, 5000us)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void Child::end(std::chrono::milliseconds grace) {
  if (ends_within(grace)) return;
  kill(id_, SIGKILL);
  ends_within(kill_limit);
  id_ = 0;
}

bool Child::is_suspended() const {
  siginfo_t info{};
  return id_ != 0 && waitid(P_PID, static_cast<id_t>(id_), &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid != 0;
}

std::chrono::nanoseconds Child::time_queued() const {
  std::int64_t running = 0, queued = 0;
  std::ifstream(fmt::format("/proc/{}/schedstat", id_)) >> running >> queued;
  return std::chrono::nanoseconds(queued);
}

bool Child::was_killed() const {
  return status_ && WIFSIGNALED(*status_) && std::ranges::count(fault_signals, WTERMSIG(*status_)) == 0;
}

std::string Child::ending() const {
  if (!status_) return "ended (how is unknown: this process ignores SIGCHLD, or reaps its children itself)";
  if (WIFSIGNALED(*status_)) return "was killed by " + signal_name(WTERMSIG(*status_));
  return fmt::format("exited with status {}", WEXITSTATUS(*status_));
}

}  // namespace hone::worker
