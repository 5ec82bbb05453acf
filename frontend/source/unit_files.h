// Finds and opens the files of a unit, each once.
#pragma once

#include <filesystem>

#include "frontend/source/unit.h"

namespace hone::frontend {

/// Adds the NAMEs of `tune macro NAME` and its kin.
void add_macro_names(Words& names, Tokens directive);

/// Each function throws SourceError for a file that is not text, or is past a limit.
class UnitFiles {
 public:
  /// Opens the kernel's own file.
  UnitFiles(Unit& unit, SourceFile& source, const HostInput& host, bool reads_libraries);

  /// Seeks the header as the compilers do.
  void resolve(Inclusion& inclusion);
  /// Takes each file that a string among `tokens` names into the snapshot, without reading it as code.
  void hold_named_files(Tokens tokens);

  /// The macros that `#pragma hone` lines set, for this kernel or another.
  Words directive_macros;

 private:
  using Header = std::pair<const std::string, std::string>;

  std::size_t add(UnitFile opened);
  const Header* find_in_memory(const UnitFile& includer, std::string_view name) const;
  void hold(const UnitFile& includer, std::string_view name);
  void hold_tested_files(const UnitFile& file);
  std::size_t open(const Header& header);
  std::optional<std::size_t> open(const std::string& folder, const std::filesystem::path& name);

  Unit& unit_;
  Snapshot& snapshot_;
  const HostInput& host_;
  const bool reads_libraries_;
  TokenBudget budget_;
  /// By their normal paths.
  std::map<std::filesystem::path, const Header*> in_memory_;
  /// Indices in `Unit::files`.
  std::map<std::string, std::size_t> opened_from_disk_;
  std::map<const Header*, std::size_t> opened_from_memory_;
};

}  // namespace hone::frontend
