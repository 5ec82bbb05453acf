#include "engine/shipping/compile_queue.h"

#include <future>
#include <mutex>

#include "backends/cubin.h"
#include "engine/kernel/building.h"
#include "engine/records/shipments.h"

namespace hone::detail {
namespace {

struct UnloadedFunction final : backend::Function {
  void launch(const backend::Geometry& /*geometry*/, void** /*parameters*/,
              backend::StreamHandle /*stream*/) const override {}
};

/// Checks ask for the fields of a struct, and so does a caller who describes its own.
bool takes_structs(const Request& request) {
  return std::ranges::any_of(request.arguments, [](const ArgumentData& argument) {
    return argument.type.item_size != 0 &&
           (argument.type.dtype == DType::opaque || is_complex(argument.type.dtype));
  });
}

void compile(CompileJob& job) try {
  const Overload& overload = job.launch->overload;
  const Candidate candidate(overload, job.config);
  const Request request = job.launch->request();
  CompiledKernel kernel = compile_kernel(candidate, request, {}, job.assumed);
  if (kernel.binary->compiled()) {
    const auto function = std::make_shared<UnloadedFunction>();
    backend::read_cubin_limits(*kernel.binary->content.artifact, overload.info, *function);
    kernel.function = function;
    if (takes_structs(request)) layouts_of(candidate, kernel, request, {}, job.assumed);
  }
  job.kernel = std::move(kernel);
} catch (const DeviceError&) {
  throw;
} catch (const Error&) {
  job.error = std::current_exception();
}

}  // namespace

cache::Digest binary_of(const BoundLaunch& launch, const Candidate& candidate, Assumed assumed) {
  const Overload& overload = launch.overload;
  const frontend::Specialization specialization =
      specialize(candidate.scope, launch.arguments.span(), assumed);
  return cache::key_of(std::uint64_t{reinterpret_cast<std::uintptr_t>(launch.wanted.dispatcher.get())},
                       overload.info.cc,
                       to_stored(SpecializationLog::traits_of(overload.program.definition, specialization)));
}

const CompileJob* CompileQueue::find(const cache::Digest& binary) const {
  const auto found = jobs_.find(binary);
  return found != jobs_.end() ? &found->second : nullptr;
}

const CompileJob& CompileQueue::add(const BoundPointer& launch, const Candidate& candidate, Assumed assumed) {
  const auto [place, is_new] = jobs_.try_emplace(binary_of(*launch, candidate, assumed));
  CompileJob& job = place->second;
  if (!is_new) return job;
  job = {launch, candidate.config, assumed};
  add([&job] {
    compile(job);
    job.is_done = true;
  });
  return job;
}

bool CompileQueue::run() {
  const std::vector<std::function<void()>> tasks = std::exchange(waiting_, {});
  const std::size_t total = done_ + tasks.size();
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < tasks.size(); i = next++) {
        tasks[i]();
        const std::lock_guard lock(reporting);
        ++done_;
        if (on_progress_) on_progress_(done_, total);
      }
    } catch (...) {
      next = tasks.size();
      throw;
    }
  };
  if (on_progress_ && !tasks.empty()) on_progress_(done_, total);
  std::vector<std::future<void>> threads(std::min<std::size_t>(runtime_.workers.compilers(), tasks.size()));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  return !tasks.empty();
}

}  // namespace hone::detail
