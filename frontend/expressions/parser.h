#pragma once

#include "frontend/expressions/expression.h"

namespace hone::frontend {

/// Parses expressions separated by commas. Throws SourceError.
std::vector<Expression> parse_expressions(Tokens tokens, const std::shared_ptr<const Origin>& origin);

}  // namespace hone::frontend
