// One config at one overload: whether a launch can use it, and the code that it then runs.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "backends/fit.h"
#include "engine/dispatch/binary.h"
#include "engine/dispatch/conditions.h"
#include "engine/dispatch/packing.h"
#include "engine/dispatch/table.h"

namespace hone::dispatch {

struct Overload;
class LaunchResources;
class Dispatcher;

/// A config compiled for certain arguments.
struct CompiledKernel {
  std::shared_ptr<Binary> binary;
  Packing packing;
  /// Null for most kernels.
  std::shared_ptr<const LaunchResources> resources;
  /// Null if it did not compile, and in a trial.
  const backend::Function* function = nullptr;
  /// Owns `function` for a kernel that keeps state in its variables.
  std::shared_ptr<const backend::Function> guard;
  /// It can run every launch that gets this far, and they need no packing: a shortcut, as most are so.
  bool is_plain = false;
  /// It is loaded, and can run any launch whose block it holds.
  bool takes_any_grid = false;

  std::uint64_t scratch_bytes(frontend::Inputs inputs) const;
  /// Makes a launch that has passed its conditions and is packed. `scratch` has `scratch_bytes` at least.
  void launch(frontend::Inputs inputs, Launch& packed, std::byte* scratch,
              backend::StreamHandle stream) const;
};

struct Candidate {
  Candidate(const Overload& owner, Config chosen);

  /// Compiles if need be, and does not load. Throws ArgumentError if the arguments do not suit.
  CompiledKernel build(const Request& request,
                       const worker::CompileOptions& options = {.is_for_trial = false}) const;
  /// As `Artifact::layouts`, of what `build` gave. For a GPU it takes a compile of its own. Empty for a
  /// binary of the first release.
  std::vector<detail::StructLayout> layouts(const CompiledKernel& built, const Request& request,
                                            const worker::CompileOptions& options = {
                                                .is_for_trial = false}) const;
  /// The loaded instance for these arguments, built if need be.
  const CompiledKernel& compiled(const Request& request);

  /// Whether `compiled` can run a geometry that the conditions have passed. Completes the geometry with what
  /// only the loaded kernel knows: the occupancy, and a cluster of its own.
  [[gnu::always_inline]] bool admits(const CompiledKernel& compiled, frontend::Inputs inputs,
                                     LaunchGeometry& geometry) const {
    if (compiled.takes_any_grid) [[likely]]
      return backend::holds_block(*compiled.function, geometry);
    return compiled.function != nullptr && fits(*compiled.function, inputs, geometry);
  }
  /// The same for any loaded kernel. If it does not fit and there is a `reason`, says why there.
  bool fits(const backend::Function& function, frontend::Inputs inputs, LaunchGeometry& geometry,
            std::string* reason = nullptr) const;

  const Overload& overload;
  const Config config;
  const frontend::Scope scope;
  const Conditions conditions;
  ExpressionTable<const CompiledKernel> compiled_kernels;
  /// Only an op has these: from each kernel that its body names, to the same with this config's tunables.
  const std::unique_ptr<Table<Dispatcher>> kernels;

  // Its place in a RankedConfigs.
  tune::Point point;
  const stored::Record* record = nullptr;
  /// None once the record's ranks have run out.
  std::optional<std::size_t> rank;
  /// What to try next, by the depth of the condition that failed; null until that is first needed.
  std::vector<std::atomic<Candidate*>> successors;
  /// By the same depth, whether there is known to be none.
  std::vector<std::atomic<bool>> is_last;
};

}  // namespace hone::dispatch
