// The flags `-D` and `-U`, in each spelling that NVRTC takes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

struct MacroFlag {
  /// Otherwise it undefines.
  bool defines;
  /// `NAME` or `NAME=VALUE`.
  std::string text;
};

/// Reads `flags[i]`, if it is such a flag. If the macro is in the next flag, `i` moves on to that.
inline std::optional<MacroFlag> take_macro_flag(std::span<const std::string> flags, std::size_t& i) {
  for (const std::string_view option : {"-D", "--define-macro", "-U", "--undefine-macro"}) {
    if (!flags[i].starts_with(option)) continue;
    const std::size_t start = flags[i].find_first_not_of("= ", option.size());
    if (start == std::string::npos && i + 1 == flags.size()) break;
    return MacroFlag{option == "-D" || option == "--define-macro",
                     start == std::string::npos ? flags[++i] : flags[i].substr(start)};
  }
  return std::nullopt;
}

inline std::vector<MacroFlag> macro_flags(std::span<const std::string> flags) {
  std::vector<MacroFlag> found;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (auto flag = take_macro_flag(flags, i)) found.push_back(std::move(*flag));
  }
  return found;
}

}  // namespace hone::detail
