#include "frontend/specialize/macro_guards.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/source/libraries.h"
#include "frontend/types/macro_flags.h"

namespace hone::frontend {
namespace {

/// By name, what would follow `#define`.
std::map<std::string, std::string> macros_of(const std::vector<std::string>& flags) {
  std::map<std::string, std::string> macros;
  for (auto& [defines, text] : detail::macro_flags(flags)) {
    const std::string name = text.substr(0, text.find_first_of("=("));
    macros.erase(name);
    const bool is_plain = !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_';
    });
    // On a line of the source, these would reach beyond the definition.
    const bool fits_line = text.find_first_of("\r\n") == std::string::npos && !text.ends_with('\\') &&
                           text.find("/*") == std::string::npos;
    if (!defines || !is_plain || !fits_line || is_reserved_macro(name) || name == "NDEBUG") continue;
    const std::size_t equals = text.find('=');
    macros[name] = equals == std::string::npos ? text + " 1" : text.replace(equals, 1, " ");
  }
  return macros;
}

}  // namespace

std::string without_flag_macros(const std::vector<std::string>& flags, const std::string& text) {
  if (text.empty()) return text;
  std::string before, after;
  for (const auto& [name, definition] : macros_of(flags)) {
    before += fmt::format("#undef {}\n", name);
    after += fmt::format("#undef {}\n#define {}\n", name, definition);
  }
  return before + text + after;
}

std::string free_words_of_back_ends() {
  std::string text;
  for (const char* word : {"hone", "detail", "value", "bytes", "spelling", "parameter_codes", "show_layouts",
                           "slots_of", "ParameterCodes", "VariableCode"})
    text += fmt::format("#undef {}\n", word);
  return text;
}

}  // namespace hone::frontend
