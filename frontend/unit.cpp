#include "frontend/unit.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "frontend/host_names.h"

namespace hone::frontend {
namespace {

namespace fs = std::filesystem;
using Kind = PreprocessorLine::Kind;

/// Clang's limit. Only a header that includes itself goes deeper.
constexpr int max_include_depth = 200;
/// Headers without guards can double the work at each level.
constexpr std::size_t max_tokens_read = 8'000'000;

/// The NAMEs of `tune macro NAME` and its kin.
void add_macro_names(Words& names, Tokens directive) {
  for (std::size_t i = 1; i + 2 < directive.size(); ++i) {
    if (directive[i] == "macro" && directive[i + 2] == "=") names.insert(directive[i + 1].text);
  }
}

/// The macro of `#ifndef X` or `#if !defined(X)`, if a file begins with that and then defines it.
const Token* find_guard(const std::vector<Tokens>& lines) {
  if (lines.size() < 3 || lines[1].size() < 3 || lines[1][1] != "define") return nullptr;
  std::string condition = spell(lines[0]);
  std::erase_if(condition, [](char c) { return c == ' ' || c == '(' || c == ')'; });
  const Token& name = lines[1][2];
  return condition == "#ifndef" + name.text || condition == "#if!defined" + name.text ? &name : nullptr;
}

/// The files of a unit, each read once.
class Files {
 public:
  Files(Unit& unit, const HostInput& host, bool reads_libraries)
      : unit_(unit), host_(host), reads_libraries_(reads_libraries) {}

  std::size_t add(std::string name, std::string folder, std::string text) {
    UnitFile& file = unit_.files.emplace_back(std::move(name), std::move(folder), std::move(text));
    file.tokens = tokenize(file.text);
    for (Token& token : file.tokens) token.file = static_cast<std::uint32_t>(unit_.files.size() - 1);
    check_nesting(file.tokens, file.name);
    for (const Tokens line : split_into_lines(file.tokens)) {
      // With one of those after `hone`, a directive would pass for some other pragma.
      if (line.size() > 1 && line[0] == "#" && line[1].text.starts_with("pragma"))
        refuse_lookalikes(line.first(std::min<std::size_t>(3, line.size())), {file.name, line[0].line});
      if (is_hone_pragma(line)) add_macro_names(directed_macros, line);
    }
    refuse_tests_for_memory(file);
    return unit_.files.size() - 1;
  }

  /// Seeks the header as the compilers do.
  void resolve(Inclusion& inclusion) {
    const std::string name = inclusion.header.substr(1, inclusion.header.size() - 2);
    const UnitFile& includer = unit_.files[inclusion.line[0].file];
    if (const Header* header = find_in_memory(includer, name)) {
      inclusion.file = open(*header);
    } else if (!is_host_library(name)) {
      if (inclusion.header[0] == '"' && !includer.folder.empty())
        inclusion.file = open(includer.folder, fs::path(includer.name).parent_path() / name);
      inclusion.is_beside = inclusion.file.has_value();
      const bool passes_over = !inclusion.file && !reads_libraries_ && is_device_library(name);
      unit_.has_unread_libraries |= passes_over;
      for (const std::string& folder : host_.folders) {
        if (!inclusion.file && !passes_over) inclusion.file = open(folder, name);
      }
    }
    inclusion.is_for_host = !inclusion.file && (is_host_library(name) || is_host_header(name));
  }

  /// The macros that `#pragma hone` lines set, for this kernel or another.
  Words directed_macros;

 private:
  using Header = std::pair<const std::string, std::string>;

  const Header* find_in_memory(const UnitFile& includer, const std::string& name) const {
    if (host_.headers.empty()) return nullptr;
    for (const std::string& beside : {includer.name, unit_.files[0].name, std::string()}) {
      const fs::path wanted = (fs::path(beside).parent_path() / name).lexically_normal();
      const auto found = std::ranges::find(host_.headers, wanted, [](const Header& header) {
        return fs::path(header.first).lexically_normal();
      });
      if (found != host_.headers.end()) return &*found;
    }
    return nullptr;
  }

  /// The compiler would say that the header is missing.
  void refuse_tests_for_memory(const UnitFile& file) const {
    const Tokens tokens = file.tokens;
    for (std::size_t i = 0; i + 3 < tokens.size() && !host_.headers.empty(); ++i) {
      if (tokens[i] != "__has_include" || tokens[i + 1] != "(") continue;
      const std::string header = spell(tokens.subspan(i + 2, find_closing(tokens, i + 1) - i - 2));
      if (header.size() > 2 && find_in_memory(file, header.substr(1, header.size() - 2)) != nullptr)
        fail({file.name, tokens[i].line}, "__has_include cannot see {}, which is in memory; just include it",
             header);
    }
  }

  std::size_t open(const Header& header) {
    const auto [known, is_new] = in_memory_.try_emplace(&header, unit_.files.size());
    if (is_new)
      unit_.files[add(header.first, "", normalize_text(header.second, header.first))].is_only_here = true;
    return known->second;
  }

  std::optional<std::size_t> open(const std::string& folder, const fs::path& name) {
    std::error_code error;
    const fs::path path = fs::canonical(folder / name, error);
    if (error || !fs::is_regular_file(path, error) || fs::file_size(path, error) > max_source_bytes)
      return std::nullopt;
    if (const auto known = indices_.find(path); known != indices_.end()) return known->second;
    std::ostringstream content;
    if (const std::ifstream stream(path, std::ios::binary); stream) {
      content << stream.rdbuf();
    } else {
      return std::nullopt;
    }
    const std::string_view bytes = content.view();
    const std::size_t index = add(name, folder, normalize_text(bytes, name));
    // NVRTC takes neither a byte order mark nor lines that end in CR alone.
    const auto is_lone = [](char first, char second) { return first == '\r' && second != '\n'; };
    unit_.files[index].is_only_here = bytes.starts_with("\xEF\xBB\xBF") || bytes.ends_with('\r') ||
                                      std::ranges::adjacent_find(bytes, is_lone) != bytes.end();
    return indices_[path] = index;
  }

  Unit& unit_;
  const HostInput& host_;
  const bool reads_libraries_;
  std::map<fs::path, std::size_t> indices_;
  std::map<const Header*, std::size_t> in_memory_;
};

/// One pass over the kernel's file and its headers.
class Reader {
 public:
  Reader(Unit& unit, Files& files, const HostInput& host) : unit_(unit), files_(files) {
    for (std::size_t i = 0; i < host.flags.size(); ++i) read_flag(host.flags, i);
    for (const std::string& text : host.defines) define_from_host(text);
    for (const std::string& name : files.directed_macros) macros_.leave_open(name, false);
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
  };

  void define_from_host(std::string text) {
    const std::size_t equals = text.find('=');
    const std::vector<Token> tokens =
        tokenize(equals == std::string::npos ? text + " 1" : text.replace(equals, 1, " "));
    macros_.define(tokens);
    if (!tokens.empty()) add_words(unit_.macro_words[tokens[0].text], Tokens(tokens).subspan(1));
  }

  void read_flag(const std::vector<std::string>& flags, std::size_t i) {
    for (const std::string_view option : {"-D", "--define-macro", "-U", "--undefine-macro"}) {
      if (!flags[i].starts_with(option)) continue;
      const std::size_t start = flags[i].find_first_not_of("= ", option.size());
      if (start == std::string::npos && i + 1 == flags.size()) return;
      const std::string value = start == std::string::npos ? flags[i + 1] : flags[i].substr(start);
      option == "-D" || option == "--define-macro" ? define_from_host(value) : macros_.undefine(value);
    }
  }

  void read_file(std::size_t index, int depth) {
    UnitFile& file = unit_.files[index];
    const int entries = entries_[index]++;
    // Its guard may be of a sort that is undecided.
    const bool is_repeat = file.is_guarded || !file.once.empty() || (entries > 1 && !branches_.empty());
    if ((entries > 0 && is_repeat) || depth > max_include_depth) return;
    count(file.tokens.size());
    const std::vector<Tokens> lines = split_into_lines(file.tokens);
    const Token* guard = find_guard(lines);
    // A guard's name is often of the reserved sort.
    if (guard != nullptr && !macros_.was_mentioned(guard->text)) macros_.undefine(guard->text);
    std::vector<Condition> conditions;
    std::size_t outermost_conditions = 0;
    // A macro's arguments may span lines.
    Tokens run;
    for (const Tokens line : lines) {
      const auto hiding = std::ranges::find_if(conditions, &Condition::is_false);
      const bool is_hidden = hiding != conditions.end();
      if (is_hidden) unit_.hidden.emplace_back(line, hiding->line);
      outermost_conditions += conditions.empty() ? 1 : 0;
      if (line[0] != "#") {
        if (!is_hidden) run = {run.empty() ? line.data() : run.data(), run.size() + line.size()};
        continue;
      }
      add_code(std::exchange(run, {}));
      if (line.size() > 1 && !read_condition(line, conditions, is_hidden) && !is_hidden)
        read_line(line, depth);
    }
    add_code(run);
    for (const Condition& unclosed : conditions) close(unclosed, unclosed.line);
    file.is_guarded = guard != nullptr && outermost_conditions == 1;
  }

  void count(std::size_t tokens) {
    tokens_read_ += tokens;
    if (tokens_read_ <= max_tokens_read) return;
    fail({unit_.files[0].name},
         "with its headers and macros it has over {} tokens; look for a header that lacks a guard",
         max_tokens_read);
  }

  void add_code(Tokens tokens) {
    std::vector<Token> expanded = macros_.expand(tokens);
    count(expanded.size() - std::min(expanded.size(), tokens.size()));
    std::ranges::move(expanded, std::back_inserter(unit_.code));
  }

  /// Returns whether the line is part of a condition.
  bool read_condition(Tokens line, std::vector<Condition>& conditions, bool is_hidden) {
    const std::string& word = line[1].text;
    if (word == "if" || word == "ifdef" || word == "ifndef") {
      conditions.push_back({.is_settled = is_hidden});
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
    if (condition.is_settled) return true;
    // What the branch before has defined does not hold in this one.
    if (condition.is_undecided) branches_.back() = SIZE_MAX;
    const std::optional<bool> truth = macros_.decide(line);
    condition = {line, truth == true, truth == false, condition.is_undecided};
    if (condition.is_false || (condition.is_settled && !condition.is_undecided)) return true;
    if (!condition.is_undecided) branches_.emplace_back();
    branches_.back() = unit_.lines.size();
    note(std::exchange(condition.is_undecided, true) ? Kind::next_branch : Kind::begin_condition, line);
    return true;
  }

  void close(const Condition& condition, Tokens line) {
    if (!condition.is_undecided) return;
    branches_.pop_back();
    note(Kind::end_condition, line);
  }

  void note(Kind kind, Tokens line) { unit_.lines.push_back({kind, line, unit_.code.size()}); }

  void read_line(Tokens line, int depth) {
    if (line.size() < 3) return;
    if (is_hone_pragma(line)) note(Kind::hone, line);
    if (line[1] == "pragma" && line[2] == "once") unit_.files[line[0].file].once = line;
    if (line[1] == "include") include(line, depth);
    if (line[1] != "define" && line[1] != "undef") return;
    unit_.macro_lines[line[2].text] = unit_.locate(line[0]);
    add_words(unit_.macro_words[line[2].text], line.subspan(3));
    line[1] == "define" ? macros_.define(line.subspan(2)) : macros_.undefine(line[2].text);
  }

  void include(Tokens line, int depth) {
    Inclusion inclusion{.line = line, .is_certain = branches_.empty()};
    inclusion.header =
        line[2].is_identifier() ? spell(macros_.expand(line.subspan(2))) : spell(line.subspan(2));
    const std::string& header = inclusion.header;
    if (header.size() < 3 || (header[0] != '"' && header[0] != '<')) {
      unit_.has_unknown_header = true;
      return;
    }
    unit_.has_tiles |= header.substr(1, header.size() - 2) == "hone/tile.cuh";
    files_.resolve(inclusion);
    unit_.files[line[0].file].inclusions.emplace(line[0].begin, inclusion);
    inclusion.file ? read_file(*inclusion.file, depth + 1) : macros_.note_unread_header();
  }

  Unit& unit_;
  Files& files_;
  Branches branches_;
  Macros macros_{branches_};
  std::map<std::size_t, int> entries_;
  std::size_t tokens_read_ = 0;
};

}  // namespace

Unit::Unit(const SourceFile& source, const HostInput& host, bool reads_libraries) {
  Files opened(*this, host, reads_libraries);
  opened.add(source.path, "", source.text);
  // A header may tune a macro that an earlier condition has read.
  for (std::size_t known = SIZE_MAX; known != opened.directed_macros.size();) {
    known = opened.directed_macros.size();
    code.clear();
    lines.clear();
    hidden.clear();
    for (UnitFile& file : files) file.inclusions.clear();
    const Reader reader(*this, opened, host);
  }
}

void add_words(Words& words, Tokens tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_identifier()) words.insert(tokens[i].text);
    const bool is_launch = i > 0 && i + 1 < tokens.size() && tokens[i] == "<<" && tokens[i + 1] == "<" &&
                           tokens[i - 1] != "operator";
    if (is_launch) words.emplace("<<<");
  }
}

}  // namespace hone::frontend
