// Lists of values in braces, as in `f32[{1,16},4096]`.
#pragma once

#include <string>
#include <vector>

namespace hone::cli {

/// Of one command, or of all its launch files.
inline constexpr std::size_t max_launches = 100'000;

/// Each way to choose one value from every list in `words`, with the last list varying fastest. A list is
/// `{a,b}`, `{FIRST..LAST}` or `{FIRST..LAST..STEP}`. `{}`, quoted text and what follows ` data=` are no
/// lists. Throws UsageError.
std::vector<std::vector<std::string>> expand_braces(const std::vector<std::string>& words);

}  // namespace hone::cli
