#include "engine/cli/cache/machine_code.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cache/io/descriptor.h"

namespace hone::cli {
namespace {

/// All zeros if it lies outside `bytes`.
template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace

std::optional<unsigned> registers_of(std::string_view code) {
  // A cubin's info sections list attributes: a format, a number, and 16 bits that for one format are
  // the size of what follows. The register count follows the index of its function's symbol.
  constexpr unsigned info_section = SHT_LOPROC;
  constexpr std::uint8_t sized_format = 4;
  constexpr std::uint8_t register_count = 0x2f;
  const auto header = read_at<Elf64_Ehdr>(code, 0);
  std::optional<unsigned> most;
  for (std::size_t i = 0; header.e_machine == EM_CUDA && i < header.e_shnum; ++i) {
    const auto section = read_at<Elf64_Shdr>(code, header.e_shoff + i * sizeof(Elf64_Shdr));
    if (section.sh_type != info_section || section.sh_offset > code.size()) continue;
    const std::string_view info = code.substr(section.sh_offset, section.sh_size);
    for (std::size_t at = 0; at < info.size();) {
      const bool is_sized = read_at<std::uint8_t>(info, at) == sized_format;
      if (is_sized && read_at<std::uint8_t>(info, at + 1) == register_count)
        most = std::max(most.value_or(0), read_at<std::uint32_t>(info, at + 8));
      at += 4 + (is_sized ? read_at<std::uint16_t>(info, at + 2) : 0);
    }
  }
  return most;
}

std::string disassemble(std::string_view code) {
  // Without close-on-exec, so that objdump can open it.
  const cache::Descriptor file(memfd_create("kernel.o", 0));
  std::string text;
  if (file && write(file.get(), code.data(), code.size()) == std::ssize(code)) {
    const std::string command =
        fmt::format("objdump -d -C --no-show-raw-insn /dev/fd/{} 2>/dev/null", file.get());
    // NOLINTNEXTLINE(bugprone-command-processor): all that varies in the command is a number.
    if (FILE* pipe = popen(command.c_str(), "r")) {
      for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text += static_cast<char>(c);
      pclose(pipe);
    }
  }
  const std::size_t start = text.find("Disassembly");
  return start == std::string::npos ? "(install binutils' objdump to see it)\n" : text.substr(start);
}

}  // namespace hone::cli
