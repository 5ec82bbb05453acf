#include "frontend/macros.h"

namespace hone::frontend {
namespace {

/// An invocation that goes past either is left to the compiler.
constexpr std::size_t max_tokens_expanded = 100'000;
constexpr int max_nesting = 64;

/// Whether the compiler, or a header of its own or of hone's, may define it.
bool is_reserved(std::string_view name) {
  constexpr std::string_view prefixes[] = {"_",   "CUDA_",   "CUDART_", "CU_",      "CUB_", "CCCL",
                                           "NV_", "THRUST_", "HONE_",   "CUTLASS_", "CUTE_"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_paste(Tokens tokens, std::size_t i) {
  return i + 1 < tokens.size() && tokens[i] == "#" && tokens[i + 1] == "#" && !tokens[i + 1].spaced;
}

Token number(bool value) { return {.kind = Token::Kind::number, .text = value ? "1" : "0"}; }

}  // namespace

/// Expands one invocation, and all that it leads to.
class Macros::Expansion {
 public:
  explicit Expansion(const Macros& macros) : macros_(macros) {}

  /// Expands the front of `input` into `output`, and removes from `input` what it took. Returns false if
  /// that is too much work.
  bool run(Tokens& input, std::vector<Token>& output, int nesting = 0) {
    // The next token is the last.
    std::vector<Token> pending{input.front()};
    input = input.subspan(1);
    const std::size_t outer = active_.size();
    while (!pending.empty() && !is_spent(nesting)) {
      while (active_.size() > outer && active_.back().second >= pending.size()) active_.pop_back();
      Token token = std::move(pending.back());
      pending.pop_back();
      const Macro* macro = token.is_identifier() ? macros_.find(token.text) : nullptr;
      std::vector<std::vector<Token>> arguments;
      if (macro == nullptr || std::ranges::count(active_, macro, &Active::first) > 0 ||
          (macro->parameters && !take_arguments(*macro, pending, input, arguments))) {
        output.push_back(std::move(token));
        continue;
      }
      std::vector<Token> replacement = substitute(*macro, arguments, nesting);
      if (!replacement.empty()) replacement[0].spaced = token.spaced;
      spent_ += 1 + replacement.size();
      active_.emplace_back(macro, pending.size());
      pending.insert(pending.end(), replacement.rbegin(), replacement.rend());
    }
    active_.resize(outer);
    return !is_spent(nesting);
  }

 private:
  /// A macro being expanded, and the number of pending tokens that are not its own.
  using Active = std::pair<const Macro*, std::size_t>;

  bool is_spent(int nesting) {
    if (nesting > max_nesting) spent_ += max_tokens_expanded;
    return spent_ >= max_tokens_expanded;
  }

  /// Takes nothing unless a whole list follows.
  bool take_arguments(const Macro& macro, std::vector<Token>& pending, Tokens& input,
                      std::vector<std::vector<Token>>& arguments) {
    int depth = 0;
    for (std::size_t i = 0; i < pending.size() + input.size() && ++spent_ < max_tokens_expanded; ++i) {
      const Token& token = i < pending.size() ? pending[pending.size() - 1 - i] : input[i - pending.size()];
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
      if (i == 0 && depth != 1) return false;
      if (depth == 0) {
        const std::size_t own = std::min(i + 1, pending.size());
        input = input.subspan(i + 1 - own);
        pending.resize(pending.size() - own);
        arguments.resize(macro.parameters->size());
        return true;
      }
      const bool is_rest = macro.is_variadic && arguments.size() == macro.parameters->size();
      if (i == 0 || (token == "," && depth == 1 && !is_rest)) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(token);
      }
    }
    return false;
  }

  std::vector<Token> substitute(const Macro& macro, const std::vector<std::vector<Token>>& arguments,
                                int nesting) {
    const Tokens body = macro.replacement;
    const auto argument_at = [&](std::size_t i) -> const std::vector<Token>* {
      if (!macro.parameters || i >= body.size()) return nullptr;
      const auto found = std::ranges::find(*macro.parameters, body[i].text);
      return found == macro.parameters->end() ? nullptr : &arguments[found - macro.parameters->begin()];
    };
    std::vector<Token> result;
    // Where the left operand of a `##` would begin.
    std::size_t operand = 0;
    for (std::size_t i = 0; i < body.size() && !is_spent(nesting); ++i) {
      const bool pastes = is_paste(body, i) && i + 2 < body.size();
      if (pastes) i += 2;
      if (!pastes) operand = result.size();
      const std::size_t start = result.size();
      if (body[i] == "#" && argument_at(i + 1) != nullptr) {
        result.push_back({Token::Kind::string, '"' + spell(*argument_at(++i)) + '"'});
      } else if (argument_at(i) == nullptr) {
        result.push_back(body[i]);
      } else if (pastes || is_paste(body, i + 1)) {
        result.insert(result.end(), argument_at(i)->begin(), argument_at(i)->end());
      } else {
        for (Tokens rest = *argument_at(i); !rest.empty() && run(rest, result, nesting + 1);) continue;
      }
      spent_ += result.size() - start;
      if (result.size() > start) result[start].spaced = body[i].spaced;
      if (pastes && start > operand) paste(result, start);
    }
    return result;
  }

  void paste(std::vector<Token>& tokens, std::size_t right) {
    const auto place = tokens.begin() + static_cast<std::ptrdiff_t>(right);
    Token& left = tokens[right - 1];
    // `, ## __VA_ARGS__` only drops its comma where there are none.
    if (left == "," && place == tokens.end()) return tokens.pop_back();
    if (left == "," || place == tokens.end()) return;
    left.text += place->text;
    spent_ += left.text.size();
    tokens.erase(place);
  }

  const Macros& macros_;
  std::vector<Active> active_;
  std::size_t spent_ = 0;
};

Macros::Macros(const Branches& here) : here_(here) {
  for (const char* name : {"__cplusplus", "__CUDACC__", "__CUDACC_RTC__"}) leave_open(name, true);
  for (const char* name : {"_WIN32", "_WIN64", "_MSC_VER", "__APPLE__", "__HIPCC__", "__HIP_PLATFORM_AMD__",
                           "__HIP_DEVICE_COMPILE__", "__OPENCL_VERSION__"}) {
    undefine(name);
  }
}

void Macros::define(Tokens tokens) {
  if (tokens.empty() || macros_[tokens[0].text].is_open) return;
  Macro macro{.is_defined = true, .branches = here_};
  std::size_t i = 1;
  if (tokens.size() > 1 && tokens[1] == "(" && !tokens[1].spaced) {
    macro.parameters.emplace();
    for (i = 2; i < tokens.size() && tokens[i] != ")"; ++i) {
      macro.is_variadic |= tokens[i] == "...";
      if (tokens[i].is_identifier()) macro.parameters->push_back(tokens[i].text);
      if (tokens[i] == "..." && !tokens[i - 1].is_identifier()) macro.parameters->emplace_back("__VA_ARGS__");
    }
    i = std::min(i + 1, tokens.size());
  }
  macro.replacement.assign(tokens.begin() + static_cast<std::ptrdiff_t>(i), tokens.end());
  macros_[tokens[0].text] = std::move(macro);
}

void Macros::undefine(const std::string& name) {
  if (!macros_[name].is_open) macros_[name] = {.is_defined = false, .branches = here_};
}

void Macros::leave_open(const std::string& name, bool is_defined) {
  macros_[name] = {.is_defined = is_defined ? std::optional(true) : std::nullopt, .is_open = true};
}

const Macros::Macro* Macros::find(const std::string& name) const {
  const auto found = macros_.find(name);
  return found != macros_.end() && !found->second.is_open && is_defined(name) == true ? &found->second
                                                                                      : nullptr;
}

std::optional<bool> Macros::is_defined(const std::string& name) const {
  const auto found = macros_.find(name);
  if (found == macros_.end()) return is_reserved(name) ? std::nullopt : std::optional(false);
  return implies(here_, found->second.branches) ? found->second.is_defined : std::nullopt;
}

std::vector<Token> Macros::expand(Tokens tokens) const {
  std::vector<Token> output;
  output.reserve(tokens.size());
  while (!tokens.empty()) {
    const Token& name = tokens.front();
    const std::size_t start = output.size();
    Tokens rest = tokens;
    const bool expands = name.is_identifier() && find(name.text) != nullptr &&
                         output.size() < max_source_bytes && Expansion(*this).run(rest, output);
    if (!expands) {
      output.resize(start);
      output.push_back(name);
      tokens = tokens.subspan(1);
      continue;
    }
    for (Token& token : std::span(output).subspan(start)) {
      token = {token.kind,
               std::move(token.text),
               token.spaced,
               false,
               name.line,
               name.begin,
               tokens[tokens.size() - rest.size() - 1].end,
               name.file,
               true};
    }
    tokens = rest;
  }
  return output;
}

std::optional<bool> Macros::decide(Tokens line) const {
  if (line[1] == "else") return true;
  if (line.size() < 3) return std::nullopt;
  if (line[1].text.ends_with("def")) {
    const std::optional<bool> defined = is_defined(line[2].text);
    return defined ? std::optional(*defined != line[1].text.ends_with("ndef")) : std::nullopt;
  }
  const Token unknown{Token::Kind::identifier, "__unknown"};
  std::vector<Token> tokens;
  for (std::size_t i = 2; i < line.size(); ++i) {
    const std::size_t name = i + (i + 1 < line.size() && line[i + 1] == "(" ? 2 : 1);
    if (line[i] != "defined" || name >= line.size()) {
      tokens.push_back(line[i]);
      continue;
    }
    const std::optional<bool> defined = is_defined(line[name].text);
    tokens.push_back(defined ? number(*defined) : unknown);
    i = name == i + 2 ? name + 1 : name;
  }
  tokens = expand(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Token& token = tokens[i];
    if (token == "defined") return std::nullopt;
    if (!token.is_identifier() || (i + 1 < tokens.size() && tokens[i + 1] == "(")) continue;
    // As `INT_MAX`, a name may have its value from a header that was not read.
    const bool is_limit = token.text.ends_with("_MAX") || token.text.ends_with("_MIN") ||
                          token.text.ends_with("_BIT") || token.text.ends_with("_DIG");
    if (token == "true" || (is_defined(token.text) == false && !(is_limit && has_unread_header_)))
      token = number(token == "true");
  }
  const std::optional<std::int64_t> value = evaluate_condition(tokens);
  return value ? std::optional(*value != 0) : std::nullopt;
}

}  // namespace hone::frontend
