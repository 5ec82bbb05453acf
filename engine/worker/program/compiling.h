// A compile, and the manifest that vouches for it.
#pragma once

#include <functional>

#include "backends/compiler.h"
#include "cache/format/manifest.h"
#include "engine/worker/compiled.h"

namespace hone::worker {

/// Compiles again, a few times, if a file has changed meanwhile: the result might mix two versions
/// of the user's headers. Calls `starting` before each attempt.
Compiled compile_with_manifest(backend::Compiler& compiler, const backend::CompileRequest& request,
                               const cache::Folders& folders, const std::function<void()>& starting);

}  // namespace hone::worker
