// What a launch costs, and how fast a tuned axpy runs.
#include "bench/bench.h"
#include "bench/launch/launch.h"

int main(int argc, char** argv) try {
  using namespace hone::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string only = words.empty() ? "" : words[0];
  if (only == "--count" && words.size() == 2) {
    launch_for_counting(words[1]);
    return 0;
  }
  const std::vector<std::pair<std::string, void (*)()>> parts{
      {"instructions", report_instructions},
      {"cpu", report_cpu_bandwidth},
#if HONE_HAS_CUDA
      {"gpu", report_gpu},
      {"--warm-start", print_warm_start},
#endif
  };
  const auto chosen = std::ranges::find(parts, only, &std::pair<std::string, void (*)()>::first);
  if (only.starts_with("--") && chosen != parts.end()) {
    chosen->second();
    return 0;
  }
  if (!only.empty() && chosen == parts.end())
    throw std::runtime_error("usage: bench launch [instructions|cpu|gpu]");

  const ScratchFolder cache("launch");
  setenv("HONE_CACHE_DIR", cache.path.c_str(), 1);
  for (const auto& [name, run] : parts) {
    if (only.empty() ? name.starts_with("--") : name != only) continue;
    try {
      run();
    } catch (const hone::DeviceError& error) {
      // The other parts need the CPU back end, which may be absent. On a GPU this is a fault.
      if (name == "gpu") throw;
      fmt::print("  skipped: {}\n", error.what());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
