#include "frontend/source/unit_files.h"

#include "frontend/source/libraries.h"
#include "frontend/types/text.h"

namespace hone::frontend {

namespace fs = std::filesystem;

void add_macro_names(Words& names, Tokens directive) {
  for (std::size_t i = 1; i + 2 < directive.size(); ++i) {
    if (directive[i] == "macro" && directive[i + 2] == "=") names.insert(directive[i + 1].text);
  }
}

UnitFiles::UnitFiles(Unit& unit, SourceFile& source, const HostInput& host, bool reads_libraries)
    : unit_(unit),
      snapshot_(source.snapshot),
      host_(host),
      reads_libraries_(reads_libraries),
      budget_(source.path) {
  for (const Header& header : host.headers)
    in_memory_.emplace(fs::path(header.first).lexically_normal(), &header);
  add({.name = source.path, .text = source.original});
}

std::size_t UnitFiles::add(UnitFile opened) {
  const std::size_t index = unit_.files.size();
  if (index > UINT16_MAX) fail({unit_.files[0].name}, "it includes more than {} headers", UINT16_MAX);
  budget_.spend(count_tokens(opened.text), opened.name);
  UnitFile& file = unit_.files.emplace_back(std::move(opened));
  file.tokens = tokenize(file.text);
  for (Token& token : file.tokens) token.file = static_cast<std::uint16_t>(index);
  check_nesting(file.tokens, file.name);
  for (const Tokens line : split_into_lines(file.tokens)) {
    // With one of those after `hone`, a directive would pass for some other pragma.
    if (line.size() > 1 && line[0] == "#" && line[1].text.starts_with("pragma"))
      refuse_lookalikes(line.first(std::min<std::size_t>(3, line.size())), {file.name, line[0].line});
    if (is_hone_pragma(line)) add_macro_names(directive_macros, line);
  }
  hold_tested_files(file);
  return index;
}

void UnitFiles::resolve(Inclusion& inclusion) {
  const std::string_view name = inclusion.name();
  const UnitFile& includer = unit_.files[inclusion.line[0].file];
  if (const Header* header = find_in_memory(includer, name)) {
    inclusion.file = open(*header);
  } else if (!is_host_library(name)) {
    if (inclusion.header[0] == '"' && !includer.folder.empty())
      inclusion.file = open(includer.folder, fs::path(includer.name).parent_path() / name);
    inclusion.is_beside = inclusion.file.has_value();
    const bool is_library = !inclusion.file && is_device_library(name);
    const bool passes_over = is_library && !reads_libraries_;
    unit_.has_unread_libraries |= passes_over;
    unit_.has_unread_templates |= is_library && name.find('/') != std::string_view::npos;
    for (const std::string& folder : host_.folders) {
      if (!inclusion.file && !passes_over) inclusion.file = open(folder, name);
    }
  }
  inclusion.is_for_host = !inclusion.file && (is_host_library(name) || is_host_header(name));
}

const UnitFiles::Header* UnitFiles::find_in_memory(const UnitFile& includer, std::string_view name) const {
  if (in_memory_.empty()) return nullptr;
  for (const std::string& beside : {includer.name, unit_.files[0].name, std::string()}) {
    const auto found = in_memory_.find((fs::path(beside).parent_path() / name).lexically_normal());
    if (found != in_memory_.end()) return found->second;
  }
  return nullptr;
}

void UnitFiles::hold(const UnitFile& includer, std::string_view name) {
  if (!includer.folder.empty())
    snapshot_.read(includer.folder / fs::path(includer.name).parent_path() / name);
  for (const std::string& folder : host_.folders) snapshot_.read(fs::path(folder) / name);
}

void UnitFiles::hold_named_files(Tokens tokens) {
  for (const Token& token : tokens) {
    if (token.text.size() > 2 && token.text[0] == '"')
      hold(unit_.files[token.file], std::string_view(token.text).substr(1, token.text.size() - 2));
  }
}

void UnitFiles::hold_tested_files(const UnitFile& file) {
  const Tokens tokens = file.tokens;
  for (std::size_t i = 0; i + 3 < tokens.size(); ++i) {
    if (tokens[i] != "__has_include" || tokens[i + 1] != "(") continue;
    const std::size_t open = i + 1;
    i = find_closing(tokens, open);
    const std::string header = spell(tokens.subspan(open + 1, i - open - 1));
    if (header.size() < 3 || (header[0] != '"' && header[0] != '<')) continue;
    const std::string_view name = std::string_view(header).substr(1, header.size() - 2);
    // The compiler would say that the header is missing.
    if (find_in_memory(file, name) != nullptr) {
      fail({file.name, tokens[open].line}, "__has_include cannot see {}, which is in memory; just include it",
           header);
    }
    hold(file, name);
  }
}

std::size_t UnitFiles::open(const Header& header) {
  const auto [known, is_new] = opened_from_memory_.try_emplace(&header, unit_.files.size());
  if (is_new)
    add({.name = header.first, .text = normalize_text(header.second, header.first), .is_only_here = true});
  return known->second;
}

std::optional<std::size_t> UnitFiles::open(const std::string& folder, const fs::path& name) {
  const Snapshot::File& file = snapshot_.read(folder / name);
  if (!file.bytes) return std::nullopt;
  const auto [known, is_new] = opened_from_disk_.try_emplace(file.canonical, unit_.files.size());
  if (!is_new) return known->second;
  const std::string_view bytes = *file.bytes;
  // NVRTC takes neither a byte order mark nor lines that end in CR alone.
  const auto is_lone = [](char first, char second) { return first == '\r' && second != '\n'; };
  return add({.name = name,
              .folder = folder,
              .canonical = file.canonical,
              .text = normalize_text(bytes, name),
              .is_only_here = detail::read_text(bytes).has_byte_order_mark || bytes.ends_with('\r') ||
                              std::ranges::adjacent_find(bytes, is_lone) != bytes.end()});
}

}  // namespace hone::frontend
