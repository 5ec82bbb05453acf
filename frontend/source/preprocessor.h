#pragma once

#include "frontend/source/unit.h"

namespace hone::frontend {

/// Reads headers through the source's snapshot. Throws SourceError only if there is too much to read: all
/// else is for the compiler to judge.
Unit preprocess(SourceFile& source, const HostInput& host, bool reads_libraries = false);

}  // namespace hone::frontend
