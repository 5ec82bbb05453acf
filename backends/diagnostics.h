// What a compiler's output says. A cached refusal holds only that text, and nothing else reads it.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace hone::backend {

/// Whether the output is a front end's, which marks places in the source, and not an optimizer's or an
/// assembler's.
bool is_from_front_end(std::string_view output);

/// Whether a compiler, or the runtime of its process, says that the host's memory ran out.
bool tells_of_no_memory(std::string_view output);

/// The line of the first error; if there is none, the first line.
std::string_view first_error(std::string_view output);

/// With `path:12:`, as editors expect it, for each place in the file `name`, and with no blanks at the end.
std::string with_path(std::string_view output, const std::string& name, const std::string& path);

struct DiagnosedNames {
  using Names = std::set<std::string, std::less<>>;
  /// Every identifier, also those in the lines of source that are shown.
  Names all;
  /// Those that a message is about: in quotes, or within a mangled name.
  Names quoted;
  /// Those that are not declared. NVRTC does not name a type that is incomplete, so then all count.
  Names missing;
};

DiagnosedNames names_in(std::string_view output);

}  // namespace hone::backend
