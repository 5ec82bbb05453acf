// `hone tune` by one worker and by four, which share only a Redis server. Each has a quarter of the cores.
#include <sched.h>

#include <fstream>

#include "bench/bench.h"
#include "support/processes.h"

namespace {

using namespace hone::bench;

constexpr int most_workers = 4;

/// The layers of a model, at batches of 1 to 2,048 tokens.
std::string launch_file() {
  std::string lines;
  for (const char* dtype : {"f32", "bf16"}) {
    const auto add = [&](std::string_view kernel, std::string_view arguments) {
      lines += fmt::format(
          R"({{"version": 1, "kernel": "{0}", "file": "{1}/examples/{0}/{0}.cu", "arguments": ["x={2}[1 << {{0..11}},{{1024,4096}}]", "y={2}[x.shape]"{3}]}})"
          "\n",
          kernel, HONE_SOURCE_DIR, dtype, arguments);
    };
    add("softmax", "");
    add("rmsnorm", fmt::format(R"(, "weights={}[x.shape[1]]", "epsilon=1e-6")", dtype));
    add("axpy", R"(, "a=2", "n=x.size")");
  }
  return lines;
}

struct Sweep {
  double seconds = 0;
  int tunings = 0;
};

Sweep sweep(int workers, const std::vector<int>& cores) {
  const ScratchFolder folder(fmt::format("sweep-{}", workers));
  std::filesystem::create_directories(folder.path);
  std::ofstream(folder.path / "launches.jsonl") << launch_file();
  const hone::testing::RedisServer server;
  Sweep result;
  result.seconds = seconds_of([&] {
    std::vector<hone::testing::Child> children;
    children.reserve(workers);
    for (int worker = 0; worker < workers; ++worker) {
      children.emplace_back([&] {
        cpu_set_t own;
        CPU_ZERO(&own);
        const std::size_t share = cores.size() / most_workers;
        for (std::size_t i = 0; i < share; ++i) CPU_SET(cores[worker * share + i], &own);
        if (sched_setaffinity(0, sizeof own, &own) != 0) return 1;
        const std::string command = fmt::format(
            "cd {0} && HONE_CACHE_DIR=cache{1} HONE_REMOTE={2} HONE_SECRET=bench HONE_LOG=error {3} tune "
            "launches.jsonl "
            "--device cpu >out{1}",
            quote(folder.path), worker, server.url(), quote(HONE_PROGRAM));
        return std::system(command.c_str()) == 0 ? 0 : 1;
      });
    }
    for (hone::testing::Child& child : children) {
      if (child.wait() != 0)
        throw std::runtime_error(output_of(fmt::format("grep -B1 '^  failed' {}/out*", quote(folder.path))));
    }
  });
  result.tunings = std::stoi(output_of(fmt::format("cat {}/out* | grep -c '^  tuned'", quote(folder.path))));
  return result;
}

}  // namespace

int main() try {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  if (cores.size() < most_workers || !hone::testing::RedisServer::is_installed()) {
    fmt::print("Skipped: this benchmark needs four cores and redis-server.\n");
    return 0;
  }
  const Sweep four = sweep(most_workers, cores), one = sweep(1, cores);
  fmt::print("Workers with {} cores each, on the CPU:\n", cores.size() / most_workers);
  report("Four workers", four.seconds, "one", one.seconds, "s", "0.35");
  report("Their tunings", four.tunings, "one worker's", one.tunings, "", "1");
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
