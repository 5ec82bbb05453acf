// A cubin is an ELF file. Its section .nv.info, and .nv.info.KERNEL for each kernel, list attributes:
//
//   attribute := 8 bits of format, 8 of name, 16 of value or length, and in format 4 that many bytes
//
// NVIDIA does not document them. `cuobjdump -elf` prints them, and the tests compare with `ptxas -v`.
#include "backends/cubin.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace hone::backend {
namespace {

enum class Attribute : std::uint8_t {
  /// Each of these two is three extents.
  launch_bounds = 0x05,
  cluster = 0x3d,
  /// Each of these three is the index of a function's symbol, and then a number.
  frame_size = 0x11,
  stack_size = 0x12,
  register_count = 0x2f,
  /// 126 for CUDA 12.6.
  cuda_version = 0x37,
  /// Pairs of a kind and the offset of an instruction.
  annotations = 0x55,
};

constexpr std::uint32_t first_version_with_annotations = 126;

/// All zeros if it lies outside `bytes`.
template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

class Cubin {
 public:
  explicit Cubin(std::string_view code) : code_(code), header_(read_at<Elf64_Ehdr>(code, 0)) {}

  /// Empty if there is none.
  std::string_view section(std::string_view name) const { return content(entry(name)); }
  /// Also of a section that has no content in the file.
  std::uint64_t size_of(std::string_view name) const { return entry(name).sh_size; }

  /// A number that .nv.info has for the function.
  std::optional<std::uint32_t> number(Attribute name, std::string_view symbol) const {
    const std::string_view symbols = section(".symtab");
    const std::string_view names = section(".strtab");
    for (const std::string_view value : values_of(name, section(".nv.info"))) {
      const auto owner = read_at<Elf64_Sym>(symbols, read_at<std::uint32_t>(value, 0) * sizeof(Elf64_Sym));
      if (string_at(names, owner.st_name) == symbol) return read_at<std::uint32_t>(value, 4);
    }
    return std::nullopt;
  }

  static std::vector<std::string_view> values_of(Attribute name, std::string_view info) {
    constexpr std::uint8_t sized_format = 4;
    std::vector<std::string_view> values;
    for (std::size_t at = 0; at + 4 <= info.size();) {
      const bool is_sized = read_at<std::uint8_t>(info, at) == sized_format;
      const std::size_t length = is_sized ? read_at<std::uint16_t>(info, at + 2) : 0;
      if (read_at<std::uint8_t>(info, at + 1) == static_cast<std::uint8_t>(name))
        values.push_back(info.substr(at + 4, length));
      at += 4 + length;
    }
    return values;
  }

 private:
  static std::string_view string_at(std::string_view table, std::size_t offset) {
    table.remove_prefix(std::min(offset, table.size()));
    return table.substr(0, table.find('\0'));
  }
  Elf64_Shdr entry(std::size_t index) const {
    return read_at<Elf64_Shdr>(code_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  Elf64_Shdr entry(std::string_view name) const {
    const std::string_view names = content(entry(header_.e_shstrndx));
    for (std::size_t i = 0; header_.e_machine == EM_CUDA && i < header_.e_shnum; ++i) {
      if (string_at(names, entry(i).sh_name) == name) return entry(i);
    }
    return {};
  }
  std::string_view content(const Elf64_Shdr& found) const {
    return code_.substr(std::min(found.sh_offset, code_.size()), found.sh_size);
  }

  std::string_view code_;
  Elf64_Ehdr header_;
};

/// Leaves them unknown unless it understands every annotation.
void count_spills(std::string_view info, std::string_view text, Resources& resources) {
  constexpr std::uint32_t spill_kind = 1;
  // From Volta on, an instruction has 128 bits. The low 12 name it, and bits 73 to 75 give its width.
  constexpr unsigned local_store = 0x387, local_load = 0x983;
  constexpr std::uint32_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  const auto versions = Cubin::values_of(Attribute::cuda_version, info);
  if (versions.empty() || read_at<std::uint32_t>(versions[0], 0) < first_version_with_annotations) return;
  std::uint32_t stores = 0, loads = 0;
  for (const std::string_view pairs : Cubin::values_of(Attribute::annotations, info)) {
    for (std::size_t at = 0; at < pairs.size(); at += 8) {
      const std::size_t offset = read_at<std::uint32_t>(pairs, at + 4);
      const unsigned operation = read_at<std::uint16_t>(text, offset) & 0xfffU;
      if (read_at<std::uint32_t>(pairs, at) != spill_kind) return;
      if (operation != local_store && operation != local_load) return;
      (operation == local_store ? stores : loads) += widths[read_at<std::uint8_t>(text, offset + 9) >> 1 & 7];
    }
  }
  resources.spill_stores = stores;
  resources.spill_loads = loads;
}

}  // namespace

void read_cubin_resources(std::string_view code, std::string_view symbol, Resources& resources) {
  const Cubin cubin(code);
  resources.registers = cubin.number(Attribute::register_count, symbol);
  if (!resources.registers) return;
  resources.local = cubin.number(Attribute::stack_size, symbol);
  // With recursion, only the kernel's own frame is known.
  if (resources.local.value_or(UINT32_MAX) == UINT32_MAX)
    resources.local = cubin.number(Attribute::frame_size, symbol);
  if (resources.local == 0U) resources.spill_stores = resources.spill_loads = 0;
  const std::string name(symbol);
  count_spills(cubin.section(".nv.info." + name), cubin.section(".text." + name), resources);
}

void read_cubin_limits(const Artifact& artifact, const DeviceInfo& device, Function& function) {
  using Extents = std::array<std::uint32_t, 3>;
  const Cubin cubin(artifact.code);
  // A processor has four quarters of 16,384 registers, and gives them to whole warps, eight to a thread.
  const std::uint32_t registers = cubin.number(Attribute::register_count, artifact.symbol).value_or(0);
  const std::uint32_t warps = 4 * (16384 / (32 * std::max((registers + 7) / 8 * 8, 8U)));
  function.max_threads = std::min(device.max_threads, 32 * warps);
  const std::string_view info = cubin.section(".nv.info." + artifact.symbol);
  for (const std::string_view value : Cubin::values_of(Attribute::launch_bounds, info)) {
    const auto bounds = read_at<Extents>(value, 0);
    function.max_threads = std::min(function.max_threads, bounds[0] * bounds[1] * bounds[2]);
  }
  for (const std::string_view value : Cubin::values_of(Attribute::cluster, info))
    function.required_cluster = read_at<Extents>(value, 0);
  // From Hopper on, the section begins with the 1 KiB that the system keeps for itself.
  const std::uint64_t reserved = device.cc >= 90 ? 1024 : 0;
  const std::uint64_t shared = std::max(cubin.size_of(".nv.shared." + artifact.symbol), reserved) - reserved;
  function.max_dynamic_shared = device.max_shared - std::min<std::uint64_t>(shared, device.max_shared);
}

}  // namespace hone::backend
