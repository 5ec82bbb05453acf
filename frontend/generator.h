// Writes the translation unit that instantiates one specialization of a kernel.
#pragma once

#include <string>

#include "frontend/specialization.h"

namespace hone::frontend {

struct Generated {
  /// The file's name without its folder: all that the source knows of where it lies.
  std::string name;
  std::string source;
  /// The qualified name of a constant in `source` that holds the instantiation's address.
  std::string entry;
};

/// Throws ConfigError if a `let` gives a typed Config field a value that it cannot have.
Generated generate(const Definition& definition, const Specialization& specialization);

/// Whether a compiler's diagnostics speak of one of CUDA's narrow float types.
bool names_narrow_float(std::string_view diagnostics);

/// The constants of `hone::config`.
std::string config_constants(const Config& config);

}  // namespace hone::frontend
