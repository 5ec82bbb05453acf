// Which types a launch's arguments give a kernel's template parameters.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/directives/definition.h"

namespace hone::frontend {

/// For each template parameter, the dtype that arguments gave it.
using Types = std::vector<std::optional<DType>>;

/// `arguments` has one for each function parameter, null for one whose value is not yet known. With
/// `wide`, no integer is narrower than 64 bits. Throws ArgumentError.
Types deduce_types(const Definition& definition, std::span<const ArgumentData* const> arguments, bool wide);

/// Whether a tensor is so large that integers must be 64 bits wide, or a raw pointer may reach as far.
bool needs_wide_integers(std::span<const ArgumentData> arguments);

/// Such as "an f32 tensor on cuda:0" or "the integer 300".
std::string describe(const ArgumentData& argument);

/// Throws ArgumentError: "axpy: argument 'n' (uint8_t n) " and `problem`.
[[noreturn]] void refuse_argument(const Definition& definition, std::size_t parameter,
                                  const std::string& problem);

}  // namespace hone::frontend
