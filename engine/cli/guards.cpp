#include "engine/cli/guards.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

namespace hone::cli {
namespace {

/// Null for a signal that comes from outside.
const char* crash_cause(int signal) {
  switch (signal) {
    case SIGSEGV:
    case SIGBUS: return "an invalid memory access; check that the kernel stays within its tensors";
    case SIGFPE: return "an integer division by zero";
    case SIGILL:
    case SIGTRAP: return "a trap or an illegal instruction";
    case SIGABRT: return "a failed assertion, or memory that the kernel overwrote";
    default: return nullptr;
  }
}

[[noreturn]] void end_as(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) _exit(1);
  }
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  if (const char* const cause = crash_cause(WTERMSIG(status))) {
    std::fprintf(stderr, "hone: error: the run crashed on %s\n", cause);
  } else {
    std::raise(WTERMSIG(status));
  }
  _exit(1);
}

}  // namespace

void continue_under_watch() {
  // Were it inherited as ignored, the child's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child > 0) end_as(child);
  // With no process to spare, the work goes on unwatched.
  if (child < 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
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
