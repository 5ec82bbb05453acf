// hone-worker: compiles kernels or runs trials for the process that started it.
#include <cstdio>
#include <cstdlib>

#include "engine/worker/program/confinement.h"
#include "engine/worker/program/server.h"
#include "engine/worker/protocol.h"

int main(int count, char** arguments) {
  using namespace hone::worker;
  if (count != 3) {
    std::fputs("hone-worker is started by the hone library; for the command line, see `hone --help`\n",
               stderr);
    return 2;
  }
  if (arguments[1] != build_stamp()) {
    std::fputs(
        "it is of another build of hone than the library; install both together, and restart the program\n",
        stderr);
    return 1;
  }
  // A worker uses one stream, and each further queue to the GPU makes its context slower to create.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
  confine();
  end_with(static_cast<pid_t>(std::strtol(arguments[2], nullptr, 10)));
  serve();
  // Unloading LLVM or the driver in good order would only keep the application waiting.
  std::_Exit(0);
}
