// Finds the launches that differ from a wanted one in one size, or in their GPU's processors, and need
// another binary for it.
#pragma once

#include <vector>

#include "engine/shipping/choosing.h"

namespace hone::detail {

/// One launch for each binary that its default config needs at other sizes, the nearest first. With a record,
/// the same for its winner, at the sizes that round to the same power of two as the launch's or the record's.
/// A size is left alone if it is itself compiled in, since then no guess would be right.
std::vector<BoundPointer> neighbours_of(Binder& binder, CompileQueue& queue, const BoundLaunch& launch,
                                        const stored::Record* record);

/// Whether the number of processors can change a kernel's binary, or which config is its default.
bool depends_on_processors(const frontend::Definition& definition);

/// One number of processors for each binary that the launch's default needs on some GPU of that architecture.
std::vector<int> processors_that_differ(Binder& binder, CompileQueue& queue, const WantedLaunch& launch,
                                        Device device);

}  // namespace hone::detail
