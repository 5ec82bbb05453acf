#include "frontend/assembly.h"

#include <filesystem>
#include <utility>

#include "frontend/host_code.h"

namespace hone::frontend {
namespace {

std::string quotable(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '"' || c == '\\' || (c >= 0 && c < ' '); }, '_');
  return name;
}

void blank(std::string& text, std::size_t begin, std::size_t end) {
  for (char& c : std::span(text).subspan(begin, end - begin)) c = c == '\n' ? c : ' ';
}

class Assembler {
 public:
  Assembler(const Unit& unit, const HostCode& host_code, Declaration& declaration, const HostInput& host)
      : unit_(unit),
        host_code_(host_code),
        declaration_(declaration),
        host_(host),
        files_(unit.files.size()) {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      files_[i] = {.text = unit.files[i].text,
                   .is_written_out = i == 0 || host_code.is_in_file[i] || unit.files[i].is_only_here};
    }
    blank_host_code();
    // All that the declaration was read from must be what is compiled, even if it changes meanwhile.
    for (const std::uint32_t file : declaration.files) files_[file].is_written_out = true;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::size_t i = 0; i < files_.size(); ++i) has_grown |= spread_from(i);
    }
    if (!host_code.preamble.empty()) text = host_code.preamble + marker(0, 1);
    write(0);
  }

  std::string text;

 private:
  struct File {
    std::string text;
    bool is_written_out = false;
    /// Whether a later `#include` of it has nothing to add.
    bool is_done = false;
  };

  std::string marker(std::size_t file, int line) const {
    return line_marker(unit_.files[0].name, {unit_.files[file].name, line});
  }

  void blank_host_code() {
    // One invocation of a macro, or a header that is read twice, may give tokens of both sorts.
    std::set<std::pair<std::uint32_t, std::size_t>> kept;
    for (const bool is_left_out : {false, true}) {
      for (std::size_t i = 0; i < unit_.code.size(); ++i) {
        const Token& token = unit_.code[i];
        if (host_code_.is_left_out[i] != is_left_out || !host_code_.is_in_file[token.file]) continue;
        if (!is_left_out) kept.emplace(token.file, token.begin);
        if (!kept.contains({token.file, token.begin})) blank(files_[token.file].text, token.begin, token.end);
      }
    }
    for (const std::size_t i : host_code_.throws) {
      const Token& token = unit_.code[i];
      files_[token.file].text.replace(token.begin, in_place_of_throw.size(), in_place_of_throw);
    }
  }

  /// Whether `#include "its name"` in the kernel's file would find another.
  bool is_shadowed(const UnitFile& header) const {
    std::error_code error;
    return std::any_of(host_.folders.begin(), std::ranges::find(host_.folders, header.folder),
                       [&](const std::string& folder) {
                         return std::filesystem::exists(std::filesystem::path(folder) / header.name, error);
                       });
  }

  /// What includes a header that is written out must be so too. Returns whether that has changed anything.
  bool spread_from(std::size_t index) {
    bool has_grown = false;
    const auto add = [&](File& file) { has_grown |= !std::exchange(file.is_written_out, true); };
    for (const auto& [place, inclusion] : unit_.files[index].inclusions) {
      if (!inclusion.file) continue;
      File& header = files_[*inclusion.file];
      if (header.is_written_out) {
        add(files_[index]);
      } else if (files_[index].is_written_out && inclusion.is_beside &&
                 is_shadowed(unit_.files[*inclusion.file])) {
        add(header);
      }
    }
    return has_grown;
  }

  void write(std::size_t index) {
    const UnitFile& file = unit_.files[index];
    std::string& source = files_[index].text;
    const bool needs_guard = index != 0 && !file.once.empty();
    if (needs_guard) {
      blank(source, file.once.front().begin, file.once.back().end);
      text += fmt::format("#ifndef hone_header_{0}\n#define hone_header_{0}\n", index);
    }
    if (index != 0) text += marker(index, 1);
    open_.push_back(index);
    std::size_t written = 0;
    for (const auto& [place, inclusion] : file.inclusions) {
      copy(index, written, place);
      written = replace(inclusion) ? inclusion.line.back().end : place;
    }
    copy(index, written, source.size());
    open_.pop_back();
    // The last line may be continued.
    if (index != 0) text += needs_guard ? "\n#endif\n" : "\n";
    if (text.size() > max_source_bytes)
      fail({file.name}, "with its headers, a kernel's source has at most {} MiB", max_source_bytes >> 20);
  }

  void copy(std::size_t file, std::size_t begin, std::size_t end) {
    for (Body& body : declaration_.bodies) {
      if (body.brace && body.brace->file == file && body.brace->end > begin && body.brace->end <= end)
        body.offsets.push_back(text.size() + body.brace->end - begin);
    }
    text.append(files_[file].text, begin, end - begin);
  }

  /// Writes what takes the place of an `#include`, if anything does.
  bool replace(const Inclusion& inclusion) {
    const Token& last = inclusion.line.back();
    if (inclusion.file && files_[*inclusion.file].is_written_out) {
      const UnitFile& header = unit_.files[*inclusion.file];
      bool& is_done = files_[*inclusion.file].is_done;
      if (!is_done && std::ranges::count(open_, *inclusion.file) == 0) write(*inclusion.file);
      is_done |= inclusion.is_certain && (header.is_guarded || !header.once.empty());
    } else if (inclusion.is_beside) {
      text += fmt::format("#include \"{}\"\n", unit_.files[*inclusion.file].name);
    } else if (inclusion.file || !host_code_.is_in_file[last.file]) {
      return false;
    } else if (!inclusion.is_for_host) {
      // Only host code may need it. If the kernel does, this is among the compiler's messages.
      text += fmt::format(
          "#if __has_include({0})\n{1}#include {0}\n#else\n{1}#warning {0} was not found, and is left out. "
          "If "
          "the kernel needs it, add its folder to LoadOptions::includes\n#endif\n",
          inclusion.header, marker(last.file, last.line));
    }
    text += marker(last.file, last.line);
    return true;
  }

  const Unit& unit_;
  const HostCode& host_code_;
  Declaration& declaration_;
  const HostInput& host_;
  std::vector<File> files_;
  std::vector<std::size_t> open_;
};

Declaration assemble(SourceFile& file, const Unit& unit, std::string_view name, const HostInput& host) {
  Declaration declaration = find_kernel(unit, name, host.signature);
  // Directives may name types and variables.
  Words needed;
  for (const auto& [where, tokens] : declaration.pragmas) add_words(needed, tokens);
  for (const std::string& text : host.directives) add_words(needed, tokenize(text));
  add_words(needed, tokenize(host.signature));

  const HostCode host_code = find_host_code(unit, declaration.name, std::move(needed));
  const Assembler assembler(unit, host_code, declaration, host);
  if (assembler.text != file.text) file = {file.path, assembler.text};
  file.macro_lines = unit.macro_lines;
  file.filled_by_host = host_code.filled_by_host;
  file.reads_all_fields = unit.has_tiles || unit.has_unknown_header;
  for (std::size_t i = 1; i < unit.files.size(); ++i) {
    for (const Tokens line : split_into_lines(unit.files[i].tokens)) {
      if (!is_hone_pragma(line)) add_words(file.header_identifiers, line);
    }
  }
  return declaration;
}

}  // namespace

Declaration read_kernel(SourceFile& file, std::string_view name, const HostInput& host) {
  const Unit unit(file, host);
  try {
    return assemble(file, unit, name, host);
  } catch (const SourceError&) {
    if (!unit.has_unread_libraries) throw;
  }
  // A library may hold the kernel, or a macro that declares it.
  return assemble(file, Unit(file, host, true), name, host);
}

std::string line_marker(const std::string& path, const Location& where) {
  if (where.line == 0) return "#line 1 \"<host>\"\n";
  return fmt::format("#line {} \"{}\"\n", where.line,
                     where.file == path ? bare_name(path) : quotable(where.file));
}

std::string bare_name(const std::string& path) {
  const std::string name = quotable(std::filesystem::path(path).filename());
  return name.empty() ? "kernel.cu" : name;
}

}  // namespace hone::frontend
