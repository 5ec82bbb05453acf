// Compiles one config of a kernel for a launch's arguments, and loads it.
#pragma once

#include <vector>
#include "backends/written_parameters.h"

#include "engine/dispatch/candidate.h"

namespace hone::detail {

/// Compiles if need be, and does not load. Throws ArgumentError if the arguments do not suit.
CompiledKernel compile_kernel(const Candidate& candidate, const Request& request,
                              const worker::CompileOptions& options = {.is_for_trial = false},
                              Assumed assumed = Assumed::all);

/// The same config with facts compiled in. Throws NotCachedError unless it is cached or `may_compile`.
Compilation compile_variant(const Candidate& candidate, const Request& request,
                            const frontend::Folding& folding, bool may_compile,
                            const worker::CompileOptions& options = {.is_for_trial = false});

/// From the candidate's table, to which it is added if need be. For a ranked config that a bundle lacks, its
/// binary has neither code nor a failure.
const CompiledKernel& load_kernel(Candidate& candidate, const Request& request);

/// As `Artifact::layouts`. For a GPU it takes a compile of its own. Empty for a binary of the first release.
std::vector<StructLayout> layouts_of(const Candidate& candidate, const CompiledKernel& kernel,
                                     const Request& request,
                                     const worker::CompileOptions& options = {.is_for_trial = false},
                                     Assumed assumed = Assumed::all);

/// Asks the compiler, or the cache for its earlier answer.
backend::WrittenParameters written_parameters_of(const Candidate& candidate, const Request& request,
                                                 const worker::CompileOptions& options);

}  // namespace hone::detail
