// Describes a kernel's arguments to a framework, which must know them before the first call.
#pragma once

#include <hone/interface.h>

#include "frontend/directives/definition.h"

namespace hone::frontend {

/// `definition` is as it was loaded, for no form of call.
detail::Interface interface_of(const Definition& definition);

}  // namespace hone::frontend
