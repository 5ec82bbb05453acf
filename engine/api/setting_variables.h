// Settings by the names and in the spelling of their environment variables.
#pragma once

#include <hone/settings.h>

namespace hone::detail {

/// `text_of` is asked for every variable, and gives null for one that is not set. Throws ConfigError.
Settings read_settings(const std::function<const char*(const char* variable)>& text_of);

}  // namespace hone::detail
