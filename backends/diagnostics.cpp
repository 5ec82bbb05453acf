#include "backends/diagnostics.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>

namespace hone::backend {
namespace {

bool says(std::string_view output, std::string_view words) {
  return output.find(words) != std::string_view::npos;
}

bool is_in_identifier(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

/// Each follows its length. A name may end in digits, so any digit may begin the next length.
void add_mangled_names(DiagnosedNames::Names& names, std::string_view symbol) {
  for (; !symbol.empty(); symbol.remove_prefix(1)) {
    std::size_t length = 0;
    const char* name = std::from_chars(symbol.begin(), symbol.end(), length).ptr;
    if (length > 0 && length <= static_cast<std::size_t>(symbol.end() - name)) names.emplace(name, length);
  }
}

}  // namespace

bool is_from_front_end(std::string_view output) { return says(output, "^"); }

bool tells_of_no_memory(std::string_view output) {
  return says(output, "LLVM ERROR: out of memory") || says(output, "atastrophic error: out of memory") ||
         says(output, "Memory allocation failure") || says(output, "what():  std::bad_alloc");
}

std::string_view first_error(std::string_view output) {
  // A warning may have the bare word, in a file's name or a line of source.
  std::size_t error = output.find(": error");
  if (error == std::string_view::npos) error = output.find("error");
  if (error != std::string_view::npos) output.remove_prefix(output.rfind('\n', error) + 1);
  return output.substr(0, output.find('\n'));
}

std::string with_path(std::string_view output, const std::string& name, const std::string& path) {
  std::istringstream lines{std::string(output)};
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    // NVRTC writes `name(12):`.
    if (line.starts_with(name + "(") && says(line, "):")) {
      line.erase(line.find("):"), 1);
      line[name.size()] = ':';
    }
    if (line.starts_with(name + ":")) line.replace(0, name.size(), path);
    text += line + "\n";
  }
  return text.erase(text.find_last_not_of(" \n") + 1);
}

DiagnosedNames names_in(std::string_view output) {
  DiagnosedNames names;
  const char* end = output.begin();
  while (true) {
    const char* begin = std::find_if(end, output.end(), is_in_identifier);
    if (begin == output.end()) break;
    end = std::find_if_not(begin, output.end(), is_in_identifier);
    const std::string_view before(output.begin(), begin), name(begin, end), after(end, output.end());
    names.all.emplace(name);
    if (says(name, "_Z")) add_mangled_names(names.quoted, name);
    // NVRTC's quotes are double, and Clang's are single.
    if (before.ends_with('"') && after.starts_with('"')) {
      names.quoted.emplace(name);
      if (after.starts_with("\" is undefined")) names.missing.emplace(name);
    } else if (before.ends_with('\'') && (after.starts_with('\'') || after.starts_with('('))) {
      names.quoted.emplace(name);
      if (before.ends_with("unknown type name '") || before.ends_with("undeclared identifier '"))
        names.missing.emplace(name);
    }
  }
  if (says(output, "incomplete type")) names.missing = names.all;
  return names;
}

}  // namespace hone::backend
