#include "frontend/source/preprocessor.h"

#include <utility>

#include "frontend/source/libraries.h"
#include "frontend/source/pytorch.h"
#include "frontend/source/saved_macros.h"
#include "frontend/source/standard_macros.h"
#include "frontend/source/unit_files.h"
#include "frontend/types/macro_flags.h"

namespace hone::frontend {
namespace {

using Kind = PreprocessorLine::Kind;

/// Clang's limit. Only a header that includes itself goes deeper.
constexpr int max_include_depth = 200;
/// What entering a header costs, in tokens. Small ones without guards can double the work at each level.
constexpr std::size_t tokens_for_a_header = 100;
/// From here on, copies of the tokens take much of a load's time and memory.
constexpr std::size_t many_tokens = 1 << 18;

/// The macro of `#ifndef X` or `#if !defined(X)`, if a file begins with that and then defines it.
const Token* find_guard(std::span<const Tokens> lines) {
  if (lines.size() < 3 || lines[1].size() < 3 || lines[1][1] != "define") return nullptr;
  std::string condition = spell(lines[0]);
  std::erase_if(condition, [](char c) { return c == ' ' || c == '(' || c == ')'; });
  const Token& name = lines[1][2];
  return condition == "#ifndef" + name.text || condition == "#if!defined" + name.text ? &name : nullptr;
}

/// Whether the first line's condition ends with the file, and is not one that gives a macro its default.
bool is_include_guard(std::span<const Tokens> lines) {
  int depth = 0;
  const auto last = std::ranges::find_if(lines, [&](Tokens line) {
    if (line.size() > 1 && line[0] == "#") depth += line[1].text.starts_with("if") - (line[1] == "endif");
    return depth == 0;
  });
  return lines.size() > 3 && last == lines.end() - 1;
}

bool is_macro_line(Tokens line) {
  return line.size() > 2 && line[0] == "#" && (line[1] == "define" || line[1] == "undef");
}

void add_macro_words(Words& words, Tokens replacement) {
  for (std::size_t i = 0; i < replacement.size(); ++i) {
    const Token& token = replacement[i];
    // `, ## __VA_ARGS__` makes no name.
    const bool pastes = token == "#" && i > 1 && replacement[i - 1] == "#" && replacement[i - 2] != ",";
    if (token.is_identifier() || token == ";" || token == "{" || token == "}" || pastes)
      words.insert(token.text);
  }
}

/// One pass over the kernel's file and its headers.
class Reader {
 public:
  Reader(Unit& unit, UnitFiles& files, const HostInput& host) : unit_(unit), files_(files) {
    for (const auto& [defines, text] : detail::macro_flags(host.flags))
      defines ? define_from_host(text) : macros_.undefine(text);
    for (const std::string& text : host.defines) define_from_host(text);
    for (const std::string& name : files.directive_macros) macros_.leave_open(name, false);
    Words names;
    for (const std::string& text : host.directives) add_macro_names(names, tokenize(text));
    for (const std::string& name : names) macros_.leave_open(name, true);
    read_file(0, 0);
  }

 private:
  struct Condition {
    /// The line of the branch that is being read, or of the earlier one that was true.
    Tokens line;
    bool is_settled = false;
    bool is_false = false;
    bool is_undecided = false;
    /// In `Unit::conditionals`; none within a false branch.
    std::optional<std::size_t> index;
    /// Whether the line that ends its branches has come.
    bool has_all_branches = false;
  };

  void define_from_host(std::string text) {
    const std::size_t equals = text.find('=');
    const std::vector<Token> tokens =
        tokenize(equals == std::string::npos ? text + " 1" : text.replace(equals, 1, " "));
    macros_.define(tokens);
    if (!tokens.empty()) saved_.note_change(tokens[0].text, saved_.keep(tokens));
    if (!tokens.empty()) add_macro_words(unit_.macro_words[tokens[0].text], Tokens(tokens).subspan(1));
  }

  void define_pytorch_macros() {
    for (const std::string_view definition : pytorch_macros()) {
      const std::vector<Token> tokens = tokenize(definition);
      if (macros_.is_surely_defined(tokens[0].text)) continue;
      macros_.define(tokens);
      add_macro_words(unit_.macro_words[tokens[0].text], Tokens(tokens).subspan(1));
    }
  }

  void read_file(std::size_t index, int depth) {
    UnitFile& file = unit_.files[index];
    const int entries = entries_[index]++;
    // Its guard may be of a sort that is undecided.
    const bool is_repeat = file.is_guarded || !file.once.empty() || (entries > 1 && !branches_.empty());
    if (entries > 0 && is_repeat) return;
    if (depth > max_include_depth)
      fail({file.name}, "headers nest more than {} deep; if this one includes itself, give it a guard",
           max_include_depth);
    budget_.spend(file.tokens.size() + (index == 0 ? 0 : tokens_for_a_header), file.name);
    const std::vector<Tokens> lines = split_into_lines(file.tokens);
    const Token* guard = find_guard(lines);
    // A guard's name is often of the reserved sort, and is not one that a missing header would define.
    const std::span<const Tokens> rest =
        std::span(lines).subspan(!lines.empty() && spell(lines[0]) == "#pragma once" ? 1 : 0);
    if (const Token* name = find_guard(rest);
        name != nullptr && !macros_.was_mentioned(name->text) &&
        (name == guard ? name->text[0] == '_' || is_include_guard(rest)
                       : !is_reserved_macro(name->text) && is_include_guard(rest))) {
      macros_.undefine(name->text);
    }
    if (file.tokens.size() > many_tokens) open_certain_headers(lines);
    std::vector<Condition> conditions;
    // The place of the outermost that is false, counted from 1.
    std::size_t hiding = 0;
    std::size_t outermost_conditions = 0;
    // A macro's arguments may span lines.
    Tokens run;
    for (const Tokens line : lines) {
      if (hiding != 0) hide(line, conditions[hiding - 1]);
      outermost_conditions += conditions.empty() ? 1 : 0;
      if (line[0] != "#") {
        if (hiding == 0) run = {run.empty() ? line.data() : run.data(), run.size() + line.size()};
        continue;
      }
      add_code(std::exchange(run, {}));
      if (line.size() > 1 && !read_condition(line, conditions, hiding != 0) && hiding == 0)
        read_line(line, depth);
      if (hiding > conditions.size() || (hiding != 0 && !conditions[hiding - 1].is_false)) hiding = 0;
      if (hiding == 0 && !conditions.empty() && conditions.back().is_false) hiding = conditions.size();
    }
    add_code(run);
    for (; !conditions.empty(); conditions.pop_back()) close(conditions.back(), conditions.back().line);
    file.is_guarded = guard != nullptr && outermost_conditions == 1;
  }

  /// So that their tokens are counted before those of a large file are copied.
  void open_certain_headers(std::span<const Tokens> lines) {
    for (const Tokens line : lines) {
      if (line.size() < 3 || line[0] != "#") continue;
      if (line[1].text.starts_with("if")) return;
      Inclusion inclusion{.line = line, .header = spell(line.subspan(2))};
      if (line[1] == "include" && !line[2].is_identifier() && inclusion.header.size() > 2)
        files_.resolve(inclusion);
    }
  }

  void hide(Tokens line, const Condition& condition) {
    unit_.hidden.push_back({line, condition.line, *condition.index});
    if (is_macro_line(line)) unit_.macro_conditionals[line[2].text].push_back(*condition.index);
  }

  void add_code(Tokens tokens) {
    // Growing would hold much of a large vector twice. Pages that are never written cost nothing.
    if (unit_.code.size() + tokens.size() > many_tokens) unit_.code.reserve(TokenBudget::limit);
    macros_.expand(tokens, unit_.code);
  }

  /// Returns whether the line is part of a condition.
  bool read_condition(Tokens line, std::vector<Condition>& conditions, bool is_hidden) {
    const std::string& word = line[1].text;
    if (word == "if" || word == "ifdef" || word == "ifndef") {
      conditions.push_back({.is_settled = is_hidden});
      if (!is_hidden) conditions.back().index = open_conditional();
    } else if (conditions.empty() || !(word == "endif" || word == "else" || word.starts_with("elif"))) {
      return false;
    }
    Condition& condition = conditions.back();
    if (word == "endif") {
      close(condition, line);
      conditions.pop_back();
      return true;
    }
    condition.is_false = true;
    if (condition.is_settled) {
      end_branches(condition, line);
      return true;
    }
    // What the branch before has defined does not hold in this one.
    if (condition.is_undecided) branches_.back() = SIZE_MAX;
    for (const Token& token : line.subspan(2)) note_tested(token);
    const std::optional<bool> truth = macros_.decide(line);
    add_branch(unit_.conditionals[*condition.index], line, truth);
    condition = {line, truth == true, truth == false, condition.is_undecided, condition.index};
    if (condition.is_false || (condition.is_settled && !condition.is_undecided)) return true;
    if (!condition.is_undecided) branches_.emplace_back();
    branches_.back() = unit_.lines.size();
    note(std::exchange(condition.is_undecided, true) ? Kind::next_branch : Kind::begin_condition, line);
    return true;
  }

  /// Leaves it to the compiler to decide by the macros of standard headers, also through other macros.
  void note_tested(const Token& token) {
    if (!token.is_identifier()) return;
    if (limit_headers_.contains(header_of_limit(token.text)) && !macros_.was_mentioned(token.text))
      macros_.leave_open(token.text, false);
    for (std::vector<std::string_view> open{token.text}; !open.empty();) {
      const std::string_view name = open.back();
      open.pop_back();
      if (!tested_.insert(name).second) continue;
      if (macros_.was_mentioned(std::string(name))) {
        const auto words = unit_.macro_words.find(name);
        if (words != unit_.macro_words.end())
          open.insert(open.end(), words->second.begin(), words->second.end());
      } else if (implicit_macros().contains(name)) {
        macros_.leave_open(*unit_.tested_implicit_macros.emplace(name).first, false);
      }
    }
  }

  std::size_t open_conditional() {
    unit_.conditionals.push_back({.parent = innermost_, .unread_headers = unit_.unread_headers.size()});
    innermost_ = unit_.conditionals.size() - 1;
    return *innermost_;
  }

  bool rests_on_architecture(Tokens tokens) const {
    return std::ranges::any_of(tokens, [&](const Token& token) {
      return token.text.starts_with("__CUDA_ARCH_") || by_architecture_.contains(token.text);
    });
  }

  void add_branch(Conditional& conditional, Tokens line, std::optional<bool> truth) {
    Conditional::Branch branch{line, unit_.code.size(), {truth, truth, truth}};
    if (!truth && rests_on_architecture(line)) {
      if (!std::exchange(conditional.is_by_architecture, true)) ++open_by_architecture_;
      for (const Token& token : line)
        conditional.tests_derived_macro |= token != "__CUDA_ARCH__" && rests_on_architecture({&token, 1});
      std::ranges::transform(Conditional::architectures, branch.truths.begin(),
                             [&](int architecture) { return macros_.decide_for(architecture, line); });
    }
    conditional.branches.push_back(branch);
    if (conditional.unread_headers > 0) conditional.undefined.merge(macros_.undefined_in(line));
  }

  void end_branches(Condition& condition, Tokens line) {
    if (!condition.index || std::exchange(condition.has_all_branches, true)) return;
    unit_.conditionals[*condition.index].branches.push_back({line, unit_.code.size()});
  }

  void close(Condition& condition, Tokens line) {
    if (!condition.index) return;
    end_branches(condition, line);
    Conditional& conditional = unit_.conditionals[*condition.index];
    if (line[1] == "endif") conditional.last_line = line;
    open_by_architecture_ -= conditional.is_by_architecture ? 1 : 0;
    innermost_ = conditional.parent;
    if (!condition.is_undecided) return;
    branches_.pop_back();
    note(Kind::end_condition, line);
  }

  void note(Kind kind, Tokens line) { unit_.lines.push_back({kind, line, unit_.code.size()}); }

  void read_line(Tokens line, int depth) {
    if (line.size() < 3) return;
    if (line[1] == "include") include(line, depth);
    if (is_hone_pragma(line)) {
      note(Kind::hone, line);
    } else if (line[1] == "pragma") {
      unit_.pragmas.push_back({line, unit_.code.size(), innermost_});
      if (line[2] == "once") unit_.files[line[0].file].once = line;
      if (auto restoration = saved_.read_pragma(line)) {
        tested_.erase(restoration->name);
        unit_.restorations.push_back(std::move(*restoration));
      }
    }
    if (!is_macro_line(line)) return;
    const std::string& name = line[2].text;
    unit_.macro_lines[name] = unit_.locate(line[0]);
    add_macro_words(unit_.macro_words[name], line.subspan(3));
    // A later condition on it may test what it now stands for.
    tested_.erase(name);
    if (innermost_) unit_.macro_conditionals[name].push_back(*innermost_);
    if (open_by_architecture_ > 0 || rests_on_architecture(line.subspan(3))) by_architecture_.insert(name);
    line[1] == "define" ? macros_.define(line.subspan(2)) : macros_.undefine(name);
    saved_.note_change(name, line.subspan(2));
  }

  void include(Tokens line, int depth) {
    Inclusion inclusion{.line = line, .is_certain = branches_.empty(), .position = unit_.code.size()};
    std::vector<Token> expanded;
    if (line[2].is_identifier()) macros_.expand(line.subspan(2), expanded);
    inclusion.header = spell(line[2].is_identifier() ? expanded : line.subspan(2));
    const std::string& header = inclusion.header;
    if (header.size() < 3 || (header[0] != '"' && header[0] != '<')) {
      unit_.has_unknown_header = true;
      return;
    }
    unit_.has_tiles |= inclusion.name() == "hone/tile.cuh";
    files_.resolve(inclusion);
    unit_.files[line[0].file].inclusions.emplace(line[0].begin, inclusion);
    if (inclusion.file) return read_file(*inclusion.file, depth + 1);
    macros_.note_unread_header();
    if (is_pytorch_header(inclusion.name())) define_pytorch_macros();
    if (const std::string_view limits = limits_in(inclusion.name()); !limits.empty())
      limit_headers_.insert(limits);
    unit_.unread_headers.push_back(inclusion);
  }

  Unit& unit_;
  UnitFiles& files_;
  Branches branches_;
  TokenBudget budget_{unit_.files[0].name};
  Macros macros_{branches_, budget_};
  SavedMacros saved_{macros_, branches_};
  std::map<std::size_t, int> entries_;
  /// The open conditional, by its index.
  std::optional<std::size_t> innermost_;
  /// The macros that rest on the architecture, and how many of the open conditionals do.
  Names by_architecture_;
  int open_by_architecture_ = 0;
  /// The names that conditions have tested, and the `limits_in` the headers so far.
  Names tested_;
  Names limit_headers_;
};

}  // namespace

Unit preprocess(SourceFile& source, const HostInput& host, bool reads_libraries) {
  Unit unit;
  UnitFiles opened(unit, source, host, reads_libraries);
  // A header may tune a macro that an earlier condition has read.
  for (std::size_t known = SIZE_MAX; known != opened.directive_macros.size();) {
    known = opened.directive_macros.size();
    unit.code.clear();
    unit.lines.clear();
    unit.conditionals.clear();
    unit.hidden.clear();
    unit.pragmas.clear();
    unit.restorations.clear();
    unit.unread_headers.clear();
    unit.tested_implicit_macros.clear();
    unit.macro_conditionals.clear();
    for (UnitFile& file : unit.files) file.inclusions.clear();
    const Reader reader(unit, opened, host);
  }
  if (!unit.has_unknown_header) return unit;
  // A directive may give the macro that names it.
  for (const PreprocessorLine& line : unit.lines) opened.hold_named_files(line.tokens);
  for (const std::string& text : host.directives) opened.hold_named_files(tokenize(text));
  return unit;
}

}  // namespace hone::frontend
