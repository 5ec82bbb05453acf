#include "engine/cli/guards.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <string_view>

namespace hone::cli {
namespace {

void report_crash(int signal) {
  // Several threads may crash at once. The first speaks, and ends them all.
  static std::atomic_flag reported;
  while (reported.test_and_set()) pause();
  const std::string_view message = signal == SIGSEGV || signal == SIGBUS
                                       ? "hone: error: the kernel crashed on a bad address; check the sizes "
                                         "of its tensors. Nothing was saved.\n"
                                       : "hone: error: the kernel crashed on an assertion, a trap or a "
                                         "division by zero. Nothing was saved.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

}  // namespace

CrashGuard::CrashGuard() {
  struct sigaction action{};
  action.sa_handler = report_crash;
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &action, &previous_[i]);
}

CrashGuard::~CrashGuard() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
}

// The copy closes on exec: a worker that held it would keep a reader from seeing the output's end.
OutputDiversion::OutputDiversion() : original_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  if (original_ >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
}

OutputDiversion::~OutputDiversion() {
  if (original_ < 0) return;
  std::fflush(stdout);
  dup2(original_, STDOUT_FILENO);
  close(original_);
}

}  // namespace hone::cli
