#pragma once

#include <hone/value.h>

namespace hone::detail {

/// Throws ConfigError if `name` is a typed field of Config that cannot hold `value`.
void check_typed_field(std::string_view name, const Value& value);

}  // namespace hone::detail
