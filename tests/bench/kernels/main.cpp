// The peers are Python's, and all must share one process and one timer, so race.py does the work.
#include "bench/bench.h"

int main(int count, char** arguments) try {
  using namespace hone::bench;
  if (hone::cuda_device_count() == 0 || output_of("python3 -c 'import torch, triton; print(1)'").empty()) {
    fmt::print("Skipped: this benchmark needs a GPU, PyTorch and Triton.\n");
    return 0;
  }
  const ScratchFolder cache("kernels");
  std::string command =
      fmt::format("HONE_CACHE_DIR={} HONE_MAX_TUNINGS=1000 python3 -uB {} {}", quote(cache.path),
                  quote(HONE_SOURCE_DIR "/tests/bench/kernels/race.py"), quote(BRIDGE));
  for (int i = 1; i < count; ++i) command += " " + quote(arguments[i]);
  return std::system(command.c_str()) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
