// The configs that a bundle needs built, each once, and what came of them.
#pragma once

#include <exception>
#include <functional>
#include <map>

#include "engine/shipping/bound_launch.h"

namespace hone::detail {

/// Equal for the launches and configs that share a binary.
cache::Digest binary_of(const BoundLaunch& launch, const Candidate& candidate, Assumed assumed);

struct CompileJob {
  /// The first that needed it.
  BoundPointer launch;
  Config config;
  Assumed assumed = Assumed::all;

  bool is_done = false;
  /// Its binary is null after an `error`. Its function has limits, and cannot be launched.
  CompiledKernel kernel;
  /// An ArgumentError, say, which the launch would throw. A compiler's refusal is none.
  std::exception_ptr error;
};

class CompileQueue {
 public:
  using Progress = std::function<void(std::size_t done, std::size_t total)>;

  CompileQueue(Runtime& runtime, Progress on_progress)
      : runtime_(runtime), on_progress_(std::move(on_progress)) {}

  /// Null if it has not been added.
  const CompileJob* find(const cache::Digest& binary) const;
  const CompileJob& add(const BoundPointer& launch, const Candidate& candidate, Assumed assumed);
  /// Work of another kind, which may compile too.
  void add(std::function<void()> task) { waiting_.push_back(std::move(task)); }
  /// Does all that waits, on all cores. Returns false if nothing did. Throws DeviceError.
  bool run();

  const std::map<cache::Digest, CompileJob>& jobs() const { return jobs_; }

 private:
  Runtime& runtime_;
  const Progress on_progress_;
  std::map<cache::Digest, CompileJob> jobs_;
  std::vector<std::function<void()>> waiting_;
  std::size_t done_ = 0;
};

}  // namespace hone::detail
