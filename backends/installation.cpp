#include "backends/installation.h"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <hone/error.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstring>
#include <fstream>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hone::backend {
namespace {

namespace fs = std::filesystem;

/// The loader's record of the library or program that holds this code.
link_map* own_module() {
  Dl_info symbol;
  void* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_module), &symbol, &module, RTLD_DL_LINKMAP);
  return static_cast<link_map*>(module);
}

fs::path library_folder(link_map& library) {
  // The name may be relative to a working directory since left; the origin was fixed at load time.
  std::array<char, PATH_MAX> origin{};
  if (dlinfo(&library, RTLD_DI_ORIGIN, origin.data()) != 0) {
    throw DeviceError(fmt::format("cannot tell where {} is installed: {}", library.l_name, dlerror()));
  }
  const fs::path file = fs::path(origin.data()) / fs::path(library.l_name).filename();
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  return (error ? file : real).parent_path();
}

fs::path program_folder() {
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (error) throw DeviceError("cannot tell where this program is installed; mount /proc");
  return program.parent_path();
}

/// Shorter than `size` where the file ends.
std::string read_at(std::ifstream& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

template <class T>
bool read_at(std::ifstream& file, std::uint64_t offset, T* value) {
  const std::string bytes = read_at(file, offset, sizeof(T));
  std::memcpy(value, bytes.data(), bytes.size());
  return bytes.size() == sizeof(T);
}

std::string id_in_notes(std::ifstream& file, const Elf64_Phdr& segment) {
  constexpr std::uint32_t longest_id = 256;
  const std::uint64_t step = segment.p_align == 8 ? 8 : 4;
  const auto aligned = [&](std::uint64_t offset) { return (offset + step - 1) / step * step; };
  Elf64_Nhdr note{};
  for (std::uint64_t at = 0; at < segment.p_filesz && read_at(file, segment.p_offset + at, &note);) {
    const std::uint64_t name = at + sizeof note;
    const std::uint64_t content = aligned(name + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" && note.n_descsz <= longest_id &&
        read_at(file, segment.p_offset + name, 3) == "GNU") {
      const std::string id = read_at(file, segment.p_offset + content, note.n_descsz);
      return fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(id.begin(), id.end()), ""));
    }
    at = aligned(content + note.n_descsz);
  }
  return {};
}

std::string gnu_build_id(std::ifstream& file) {
  Elf64_Ehdr header{};
  if (!read_at(file, 0, &header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  Elf64_Phdr segment{};
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    if (!read_at(file, header.e_phoff + i * sizeof segment, &segment)) break;
    if (segment.p_type != PT_NOTE) continue;
    if (std::string id = id_in_notes(file, segment); !id.empty()) return id;
  }
  return {};
}

/// A small file counts whole. Of a large one, the size, both ends and evenly spread pieces count:
/// the ends hold the symbols and the section table, and any change of length shifts all later code.
std::string sampled_id(std::ifstream& file, std::uint64_t size) {
  constexpr std::uint64_t end = 65536, piece = 1024, pieces = 64, small = 16 * end;
  std::string sample = read_at(file, 0, size <= small ? size : end);
  if (size > small) {
    for (std::uint64_t i = 1; i < pieces; ++i) sample += read_at(file, size / pieces * i, piece);
    sample += read_at(file, size - end, end);
  }
  const XXH128_hash_t hash = XXH3_128bits_withSeed(sample.c_str(), sample.size(), size);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

fs::path private_folder() {
  link_map* module = own_module();
  const bool is_library = module != nullptr && module->l_name[0] != '\0';
  const fs::path folder = is_library ? library_folder(*module) : program_folder();
  fs::path beside = is_library ? folder / "hone" : folder.parent_path() / "lib" / "hone";
  // The worker and the plug-ins lie in the folder itself.
  std::error_code error;
  const bool is_inside = folder.filename() == "hone" && !(is_library && fs::is_directory(beside, error));
  return is_inside ? folder : beside;
}

std::string build_id(const fs::path& file) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(file, error);
  if (error) return {};
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return {};
  std::string id = gnu_build_id(stream);
  return id.empty() ? sampled_id(stream, size) : id;
}

void refuse_replaced(const fs::path& compiler) {
  throw DeviceError(
      fmt::format("the compiler {} has been replaced or removed since this program chose it; "
                  "restart the program",
                  compiler.string()));
}

}  // namespace hone::backend
