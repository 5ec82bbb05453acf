// A kernel on the CPU runs in this process, and one on either device can print.
#pragma once

namespace hone::cli {

/// Returns in a child process, which does the rest of the work. The parent waits and ends as the
/// child does, except that a crash becomes a message and exit status 1. A signal handler could not
/// do this: a kernel that runs past its tensors may overwrite all that the handler needs.
/// Call it before any thread starts.
void continue_under_watch();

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
