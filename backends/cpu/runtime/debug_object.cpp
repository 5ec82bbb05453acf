#include "backends/cpu/runtime/debug_object.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

namespace hone::backend::cpu {
namespace {

using File = llvm::object::ELF64LEFile;
using Section = File::Elf_Shdr;

template <class T>
T or_default(llvm::Expected<T> expected) {
  return llvm::expectedToOptional(std::move(expected)).value_or(T());
}

/// The file is a view of a copy that may be changed.
template <class T>
T& edit(const T& part) {
  return const_cast<T&>(part);
}

/// The compiler names its folder ".". Debug sections reach their strings through relocations, so this points
/// those at the end of `strings`, and returns whether there were any.
bool redirect_folder(const File& file, const Section& strings) {
  const auto sections = or_default(file.sections());
  const llvm::StringRef texts = llvm::toStringRef(or_default(file.getSectionContents(strings)));
  bool found = false;
  for (const Section& section : sections) {
    if (section.sh_type != llvm::ELF::SHT_RELA) continue;
    for (const File::Elf_Rela& relocation : or_default(file.relas(section))) {
      const File::Elf_Sym* symbol =
          or_default(file.getRelocationSymbol(relocation, &sections[section.sh_link]));
      if (symbol == nullptr || symbol->st_shndx != &strings - sections.begin()) continue;
      if (texts.substr(symbol->st_value + relocation.r_addend).split('\0').first != ".") continue;
      edit(relocation).r_addend = static_cast<std::int64_t>(texts.size() - symbol->st_value);
      found = true;
    }
  }
  return found;
}

}  // namespace

bool has_line_tables(const std::string& object) {
  const std::optional<File> file = llvm::expectedToOptional(File::create(object));
  return file && llvm::any_of(or_default(file->sections()), [&](const Section& section) {
           return or_default(file->getSectionName(section)) == ".debug_line";
         });
}

std::string debugger_copy(std::string object, const Placement& placement, const std::string& folder) {
  const File file = llvm::cantFail(File::create(object));
  // A section cannot grow in place, so it moves to the end of the file.
  std::string moved;
  for (const Section& section : or_default(file.sections())) {
    const std::string_view name = or_default(file.getSectionName(section));
    const auto placed = placement.find(name);
    if ((section.sh_flags & llvm::ELF::SHF_ALLOC) != 0 && placed != placement.end())
      edit(section).sh_addr = placed->second;
    const bool holds_strings = name == ".debug_str" || name == ".debug_line_str";
    if (!holds_strings || folder.empty() || !redirect_folder(file, section)) continue;
    const std::string grown = object.substr(section.sh_offset, section.sh_size) + folder + '\0';
    edit(section).sh_offset = object.size() + moved.size();
    edit(section).sh_size = grown.size();
    moved += grown;
  }
  return std::move(object) + moved;
}

std::vector<PlacedFunction> functions_of(const std::string& object, const Placement& placement) {
  const File file = llvm::cantFail(File::create(object));
  const auto sections = or_default(file.sections());
  std::vector<PlacedFunction> functions;
  for (const Section& table : sections) {
    if (table.sh_type != llvm::ELF::SHT_SYMTAB) continue;
    const llvm::StringRef names = or_default(file.getStringTableForSymtab(table));
    for (const File::Elf_Sym& symbol : or_default(file.symbols(&table))) {
      if (symbol.getType() != llvm::ELF::STT_FUNC || symbol.isUndefined() ||
          symbol.st_shndx >= sections.size())
        continue;
      const auto placed =
          placement.find(std::string_view(or_default(file.getSectionName(sections[symbol.st_shndx]))));
      if (placed == placement.end()) continue;
      functions.push_back(
          {or_default(symbol.getName(names)).str(), placed->second + symbol.st_value, symbol.st_size});
    }
  }
  return functions;
}

}  // namespace hone::backend::cpu
