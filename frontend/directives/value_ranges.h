// Whether a NAME's value fits the template parameter that it is compiled into. Compilers only warn if not.
#pragma once

#include <optional>
#include <string>

#include "frontend/directives/definition.h"

namespace hone::frontend {

/// Such as "N is 300, which does not fit u8 (0 to 255)". None if the value fits, or if only the compiler
/// knows the parameter's type.
std::optional<std::string> misfit_of(const Definition& definition, const std::string& name,
                                     const Literal& literal);

/// Throws SourceError if a `tune` or `option` directive lists a value that does not fit.
void check_declared_values(const Definition& definition);

/// C++ that fails to compile if a number in `value` was changed on its way into `parameter`.
std::string assertion_of_fit(const TemplateParameter& parameter, const std::string& value, bool is_default,
                             const std::string& line_marker);

}  // namespace hone::frontend
