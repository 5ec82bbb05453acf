// A kernel on the CPU runs in this process, and one on either device can print.
#pragma once

#include <array>
#include <csignal>

namespace hone::cli {

/// While it lives, a crash ends the program with a message and exit status 1.
class CrashGuard {
 public:
  CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

 private:
  static constexpr std::array signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  std::array<struct sigaction, signals.size()> previous_{};
};

/// While it lives, all that is written to standard output goes to standard error.
class OutputDiversion {
 public:
  OutputDiversion();
  OutputDiversion(const OutputDiversion&) = delete;
  OutputDiversion& operator=(const OutputDiversion&) = delete;
  ~OutputDiversion();

 private:
  int original_;
};

}  // namespace hone::cli
