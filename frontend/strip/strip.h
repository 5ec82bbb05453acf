// From a program that may not be edited to what a kernel's compiler can take.
#pragma once

#include "frontend/declarations/declaration.h"
#include "frontend/strip/rewrite.h"

namespace hone::frontend {

/// If the unit has host code, only what the kernel reaches is left in it. Throws SourceError.
Rewrite strip(const Unit& unit, const Declaration& declaration, const HostInput& host, Findings& findings);

}  // namespace hone::frontend
