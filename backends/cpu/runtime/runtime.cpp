// The plug-in that the application's process loads to run kernels.
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "backends/cpu/runtime/linker.h"

namespace hone::backend::cpu {
namespace {

constinit std::atomic<bool> is_exiting = false;

/// Destroyed before oneTBB is, and so before any static object older than this plug-in can launch.
const struct ExitWatch {
  ~ExitWatch() { is_exiting = true; }
} exit_watch;

class OrcRuntime final : public Runtime {
 public:
  std::string target() const override { return host_target(); }

  std::unique_ptr<LinkedObject> link(const Artifact& artifact, void (*fail)(const char*)) const override {
    return link_object(artifact, fail);
  }

  void spread(unsigned lanes, void (*work)(void*, unsigned), void* context) const override {
    if (is_exiting.load(std::memory_order_relaxed)) {
      for (unsigned lane = 0; lane < lanes; ++lane) work(context, lane);
      return;
    }
    // If the application launches from a task of its own, cancelling that task must not cut the launch
    // short, and the wait must not run its other tasks.
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          0U, lanes, [=](unsigned lane) { work(context, lane); }, tbb::static_partitioner(), group);
    });
  }
};

}  // namespace
}  // namespace hone::backend::cpu

const hone::backend::cpu::Runtime* hone_cpu_runtime() { return new hone::backend::cpu::OrcRuntime; }
