// What a launch must do for <hone/tile.cuh>: its grid, its block and its descriptors.
// The expressions made here have unresolved names, like those of a directive.
#pragma once

#include <vector>

#include "frontend/directives/definition.h"

namespace hone::frontend {

struct TileLaunch {
  std::vector<Expression> grid;
  Expression block;
  /// That the kernel can number the tiles in 32 bits.
  Expression requirement;
};

/// Of a `tiles` directive among `directives`. Throws SourceError.
TileLaunch launch_of_tiles(const Directive& tiles, const std::vector<Directive>& directives);

/// Of a `hone::Tiled` parameter. Throws SourceError.
TensorMap map_of_tiled(const Parameter& parameter, const std::shared_ptr<const Origin>& origin);

}  // namespace hone::frontend
