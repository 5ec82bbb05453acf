#include "frontend/source/source_file.h"

namespace hone::frontend {

SourceFile::SourceFile(std::string file_path, std::string_view content)
    : path(std::move(file_path)), original(normalize_text(content, path)) {}

void SourceFile::scan_text() {
  const std::vector<Token> tokens = tokenize(text);
  code.reserve(tokens.size());
  for (const Tokens line : split_into_lines(tokens)) {
    if (is_hone_pragma(line)) {
      pragmas.emplace_back(line.front().begin, line.back().end);
      continue;
    }
    has_includes |= line.size() > 2 && line[0] == "#" && line[1] == "include";
    add_words(identifiers, line);
    if (line[0] != "#") code.insert(code.end(), line.begin(), line.end());
  }
}

std::string notes_on(const SourceFile& file, std::string_view messages, const Words& names) {
  // The compiler stops at a missing header, so nothing else is to blame.
  for (const char* folder : {"cuda/", "nv/", "cub/", "thrust/"}) {
    if (messages.find(std::string("cannot open source file \"") + folder) != std::string_view::npos) {
      return "\nnote: if that header's name is right, this NVRTC lacks CCCL's headers or has older ones. "
             "With pip, install "
             "'cuda-toolkit[cccl]' of the same release";
    }
  }
  std::string notes;
  const auto add = [&](const std::string& note) {
    if (notes.find(note) == std::string::npos) notes += "\n" + note;
  };
  for (const auto& [name, note] : file.findings.notes) {
    if (names.contains(name)) add(note);
  }
  for (const auto& [sign, note] : file.findings.remedies) {
    if (messages.find(sign) != std::string_view::npos) add(note);
  }
  return notes;
}

}  // namespace hone::frontend
