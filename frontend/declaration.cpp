#include "frontend/declaration.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace hone::frontend {
namespace {

/// The branches of undecided conditions that enclose a place, outermost first, each by its line.
using Branches = std::vector<int>;

struct Pragma {
  const PreprocessorLine* line;
  Branches branches;
};

/// One `__global__` in the file.
struct Sighting {
  std::string name;
  std::vector<Namespace> namespaces;
  int line = 0;
  Tokens template_list;
  Tokens parameter_list;
  std::optional<std::size_t> body;
  Branches branches;
  std::vector<Pragma> pragmas;
  /// The line of a condition inside the declaration, or 0.
  int condition_line = 0;

  std::string qualified_name() const {
    std::string qualified;
    for (const Namespace& space : namespaces) qualified += space.name.empty() ? "" : space.name + "::";
    return qualified + name;
  }
};

bool is_attribute(const Token& token) {
  return token.text.starts_with("__") && (token.text.ends_with("__") || token == "__declspec");
}

/// One pass over a file that tracks namespaces and notes each kernel.
class Scanner {
 public:
  Scanner(const SourceFile& file, std::string_view wanted) : file_(file), code_(file.code), wanted_(wanted) {
    for (std::size_t i = 0; i < code_.size(); ++i) {
      read_lines_before(i);
      i = read_code(i);
    }
    read_lines_before(code_.size());
  }

  std::vector<Sighting> sightings;
  /// Those that no kernel has followed.
  std::vector<Pragma> pending;

 private:
  /// For each open brace, the namespaces that it opened.
  using Scopes = std::vector<std::vector<Namespace>>;

  void read_lines_before(std::size_t position) {
    for (; next_line_ < file_.lines.size() && file_.lines[next_line_].position <= position; ++next_line_) {
      const PreprocessorLine& line = file_.lines[next_line_];
      switch (line.kind) {
        case PreprocessorLine::Kind::hone: pending.push_back({&line, branches_}); break;
        case PreprocessorLine::Kind::begin_condition:
          branches_.push_back(line.tokens[0].line);
          scopes_at_condition_.push_back(scopes_);
          break;
        case PreprocessorLine::Kind::next_branch:
          // Rival branches may each open the same brace.
          branches_.back() = line.tokens[0].line;
          scopes_ = scopes_at_condition_.back();
          break;
        case PreprocessorLine::Kind::end_condition:
          branches_.pop_back();
          scopes_at_condition_.pop_back();
          break;
      }
    }
  }

  bool is(std::size_t i, std::string_view text) const { return i < code_.size() && code_[i] == text; }

  bool begins_kernel(std::size_t i) const {
    return is(i, "__global__") || file_.kernel_macros.contains(code_[i].text);
  }

  /// Returns the index of the last token that it has dealt with.
  std::size_t read_code(std::size_t i) {
    if (is(i, "namespace")) return read_namespace(i);
    if (is(i, "template") && is(i + 1, "<")) {
      const std::size_t close = find_closing(code_, i + 1);
      if (close == code_.size()) return i;
      template_list_ = code_.subspan(i + 2, close - i - 2);
      return close;
    }
    if (begins_kernel(i)) read_kernel(i);
    if (is(i, "{")) scopes_.emplace_back();
    if (is(i, "}") && !scopes_.empty()) scopes_.pop_back();
    if (is(i, "{") || is(i, "}") || is(i, ";")) template_list_.reset();
    return i;
  }

  std::size_t read_namespace(std::size_t start) {
    std::vector<Namespace> opened;
    bool is_inline = start > 0 && is(start - 1, "inline");
    std::size_t i = start + 1;
    for (; i < code_.size() && (code_[i].is_identifier() || is(i, "::")); ++i) {
      if (is(i, "inline")) {
        is_inline = true;
      } else if (code_[i].is_identifier()) {
        opened.push_back({code_[i].text, std::exchange(is_inline, false)});
      }
    }
    if (!is(i, "{")) return start;
    if (opened.empty()) opened.push_back({"", is_inline});
    scopes_.push_back(std::move(opened));
    return i;
  }

  void read_kernel(std::size_t start) {
    Sighting kernel{.line = code_[start].line, .branches = branches_, .pragmas = std::exchange(pending, {})};
    for (const auto& scope : scopes_)
      kernel.namespaces.insert(kernel.namespaces.end(), scope.begin(), scope.end());
    // The name is the last one before a parenthesis; those before it are attributes or their macros.
    std::size_t i = start + 1;
    bool settled = false;
    for (; i < code_.size() && !is(i, "{") && !is(i, ";") && !begins_kernel(i); ++i) {
      settled |= is(i, "requires") || is(i, "->") || is(i, "noexcept");
      if (!is(i, "(")) continue;
      const std::size_t close = find_closing(code_, i);
      const Token& before = code_[i - 1];
      if (!settled && close < code_.size() && before.is_identifier() &&
          (before == wanted_ || !is_attribute(before))) {
        kernel.name = before.text;
        kernel.line = before.line;
        kernel.parameter_list = code_.subspan(i + 1, close - i - 1);
        settled = before == wanted_;
      }
      i = close;
    }
    const bool specializes = template_list_ && template_list_->empty();
    if (kernel.name.empty() || specializes) {
      pending = std::move(kernel.pragmas);
      return;
    }
    kernel.template_list = template_list_.value_or(Tokens());
    if (is(i, "{")) kernel.body = code_[i].end;
    kernel.condition_line =
        std::max(condition_within(kernel.template_list), condition_within(kernel.parameter_list));
    sightings.push_back(std::move(kernel));
  }

  int condition_within(Tokens tokens) const {
    if (tokens.empty()) return 0;
    const auto first = static_cast<std::size_t>(tokens.data() - code_.data());
    auto line = std::ranges::lower_bound(file_.lines, first, {}, &PreprocessorLine::position);
    for (; line != file_.lines.end() && line->position <= first + tokens.size(); ++line) {
      if (line->kind != PreprocessorLine::Kind::hone) return line->tokens[0].line;
    }
    return 0;
  }

  const SourceFile& file_;
  Tokens code_;
  std::string_view wanted_;
  std::size_t next_line_ = 0;
  Scopes scopes_;
  std::vector<Scopes> scopes_at_condition_;
  Branches branches_;
  std::optional<Tokens> template_list_;
};

std::string_view last_component(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

/// The sightings that `name` means: those with exactly that name, else those whose name ends in it.
std::vector<const Sighting*> select(const std::vector<Sighting>& sightings, std::string_view name) {
  std::vector<const Sighting*> exact;
  std::vector<const Sighting*> partial;
  const std::string suffix = name.starts_with("::") ? std::string(name) : "::" + std::string(name);
  for (const Sighting& sighting : sightings) {
    const std::string qualified = "::" + sighting.qualified_name();
    if (qualified == suffix) exact.push_back(&sighting);
    if (qualified.ends_with(suffix) && !name.starts_with("::")) partial.push_back(&sighting);
  }
  return exact.empty() ? partial : exact;
}

const Sighting& the_definition(const SourceFile& file, const Scanner& scanner, std::string_view name) {
  std::vector<const Sighting*> found = select(scanner.sightings, name);
  std::erase_if(found, [](const Sighting* sighting) { return !sighting->body; });
  if (found.size() > 1 && found[0]->qualified_name() == found[1]->qualified_name()) {
    fail({file.path, found[1]->line},
         "'{}' is also defined at line {}; give overloads names of their own, and put an #if inside one body "
         "rather than around two",
         name, found[0]->line);
  }
  if (found.size() > 1) {
    fail({file.path, found[1]->line},
         "'{}' is defined here as {} and at line {} as {}; qualify the name, or give the kernels different "
         "names",
         name, found[1]->qualified_name(), found[0]->line, found[0]->qualified_name());
  }
  if (!found.empty()) return *found[0];
  std::set<std::string> names;
  for (const Sighting& sighting : scanner.sightings) {
    if (sighting.body && !file.kernel_macros.contains(sighting.name)) names.insert(sighting.qualified_name());
  }
  fail({file.path},
       "no __global__ function named '{}' is defined here{}. If a macro declares it, give its signature",
       name, names.empty() ? "" : fmt::format(" (there is: {})", fmt::join(names, ", ")));
}

Declaration declare(const Sighting& kernel, const Location& where) {
  if (kernel.condition_line != 0) {
    fail({where.file, kernel.condition_line},
         "a preprocessor condition lies inside the parameters of '{}'; give the signature that applies",
         kernel.name);
  }
  Declaration declaration{parse_signature(kernel.template_list, kernel.parameter_list, where)};
  declaration.name = kernel.name;
  declaration.namespaces = kernel.namespaces;
  declaration.location = where;
  return declaration;
}

void add_pragmas(Declaration& declaration, const SourceFile& file, const std::vector<Pragma>& pragmas,
                 const Branches& branches) {
  for (const Pragma& pragma : pragmas) {
    const std::vector<Token>& tokens = pragma.line->tokens;
    const Location where{file.path, tokens[0].line};
    if (std::ranges::mismatch(pragma.branches, branches).in1 != pragma.branches.end()) {
      fail(where,
           "this directive is under a preprocessor condition that its kernel is not under. Directives are "
           "read before the preprocessor runs: choose with an expression, such as 'device.cpu ? 1 : 256'");
    }
    declaration.pragmas.emplace_back(where, std::vector<Token>(tokens.begin() + 3, tokens.end()));
  }
}

Declaration declare_by_signature(std::string_view name, std::string_view signature) {
  const std::string_view marker = signature.find("__global__") == std::string_view::npos ? "__global__ " : "";
  // The marker goes after the template's parameters.
  std::vector<Token> tokens = tokenize(signature);
  std::size_t head = 0;
  if (tokens.size() > 1 && tokens[0] == "template")
    head = std::min(find_closing(tokens, 1) + 1, tokens.size());
  const SourceFile file(fmt::format("signature '{}'", signature),
                        fmt::format("{} {}{};", spell(Tokens(tokens).first(head)), marker,
                                    spell(Tokens(tokens).subspan(head))));
  const Scanner scanner(file, last_component(name));
  if (scanner.sightings.size() != 1 || scanner.sightings[0].name != last_component(name)) {
    fail({file.path}, "this does not declare one kernel named '{}'", last_component(name));
  }
  Declaration declaration = declare(scanner.sightings[0], {file.path});
  tokens = tokenize(name);
  for (const Token& token : Tokens(tokens).first(tokens.size() - 1)) {
    if (token.is_identifier()) declaration.namespaces.push_back({token.text});
  }
  return declaration;
}

}  // namespace

Declaration find_kernel(const SourceFile& file, std::string_view name, std::string_view signature) {
  const Scanner scanner(file, last_component(name));
  Declaration declaration;
  if (signature.empty()) {
    const Sighting& kernel = the_definition(file, scanner, name);
    if (!scanner.pending.empty()) {
      fail({file.path, scanner.pending[0].line->tokens[0].line},
           "no kernel follows this directive; put it above the kernel that it is for");
    }
    declaration = declare(kernel, {file.path, kernel.line});
    declaration.body = kernel.body;
  } else {
    declaration = declare_by_signature(name, signature);
    if (select(scanner.sightings, name).empty()) add_pragmas(declaration, file, scanner.pending, {});
    for (const Sighting& call : scanner.sightings) {
      const bool declares_it =
          file.kernel_macros.contains(call.name) &&
          std::ranges::count(call.parameter_list, last_component(name), &Token::text) > 0;
      if (declares_it) add_pragmas(declaration, file, call.pragmas, call.branches);
    }
  }
  for (const Sighting* sighting : select(scanner.sightings, name)) {
    add_pragmas(declaration, file, sighting->pragmas, sighting->branches);
  }
  return declaration;
}

}  // namespace hone::frontend
