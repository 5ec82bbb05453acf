#include "tile/tiles.h"

#include <elf.h>

#include <cstring>

#include "cache/lookup/verified_store.h"
#include "cache/stores/disk_store.h"
#include "engine/stored/stored.h"

namespace hone::testing {
namespace {

std::vector<int> scattered(int count) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<int>(i * 2654435761U >> 22) - 500;
  return values;
}

/// The instructions of a cubin or an object file. The rest changes with any edit of the source.
std::string instructions_of(const std::string& elf) {
  Elf64_Ehdr header;
  std::memcpy(&header, elf.data(), sizeof header);
  std::string instructions;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    std::memcpy(&section, &elf.at(header.e_shoff + i * sizeof section), sizeof section);
    if ((section.sh_flags & SHF_EXECINSTR) != 0)
      instructions += elf.substr(section.sh_offset, section.sh_size);
  }
  return instructions;
}

}  // namespace

Kernel Tiles::pinned(const std::string& name, const std::string& config) {
  Settings own = settings();
  own.cache_dir = cache_ = folder / std::to_string(++caches_);
  return Engine(own)
      .load(HONE_SOURCE_DIR "/tests/tile/kernels.cu", name, options)
      .with(Config::from_json(config));
}

int Tiles::capability() const {
  const Kernel k = load("#pragma hone grid device.cc + 1\n#pragma hone block 1\n__global__ void k() {}");
  return static_cast<int>(k.on(device()).prepare().grid().x) - 1;
}

Trace Tiles::trace_of(const Plan& plan) const {
  Trace trace{.launch = {plan.grid().x, plan.grid().y, plan.grid().z, plan.block().x, plan.shared()}};
  const cache::DiskStore disk(cache_, {});
  for (const cache::EntryFile& file : disk.list()) {
    const cache::Examined examined = cache::examine(disk.peek(file.key), file.key, "");
    if (examined.entry.kind != cache::Kind::binary) continue;
    const auto binary = stored::decode_binary(cache::result_in(examined.entry).value().payload);
    trace.code += instructions_of(binary.value().artifact.value().code);
  }
  REQUIRE(!trace.code.empty());
  return trace;
}

Trace Tiles::add(const std::string& config, int rows, int columns) {
  INFO(config);
  const std::vector<int> values = scattered(rows * columns);
  const Buffer<int> x(device(), values);
  Buffer<int> y(device(), values.size());
  const Kernel k = pinned("add", config);
  k(y, x.view({rows, columns}));
  CHECK_RESULT(y.to_vector() == values);
  return trace_of(k.prepare(y, x.view({rows, columns})));
}

Trace Tiles::hash(const std::string& config) {
  INFO(config);
  const std::vector<int> values = scattered(5 * 7);
  unsigned expected = 31;
  for (int i = 0; i < 5 * 7 + 12; ++i) expected = expected * 31 + values[i % (5 * 7)];
  const Buffer<int> x(device(), values);
  Buffer<unsigned> y(device(), 32);
  const Kernel k = pinned("hash", config);
  k(y, x, 5, 7);
  CHECK_RESULT(y.to_vector()[31] == expected);
  return trace_of(k.prepare(y, x, 5, 7));
}

Trace Tiles::add_row_sums(const std::string& config, int columns, int cluster) {
  INFO(config, " with columns: ", columns);
  std::vector<int> values = scattered(3 * columns);
  const Buffer<int> x(device(), values);
  for (auto row = values.begin(); row != values.end(); row += columns) {
    const int sum = std::reduce(row, row + columns);
    std::for_each(row, row + columns, [=](int& value) { value += sum; });
  }
  Buffer<int> y(device(), values.size());
  const Kernel k = pinned("add_row_sums", config).with("CLUSTER", cluster);
  k(y, x.view({3, columns}));
  CHECK_RESULT(y.to_vector() == values);
  return trace_of(k.prepare(y, x.view({3, columns})));
}

Trace Tiles::fold(const std::string& config, int rows, int columns, int cluster) {
  INFO(config, " with rows: ", rows, ", columns: ", columns);
  constexpr int width = 28;
  const std::vector<int> values = scattered(std::max(rows, 16) * columns);
  // Past each row of the result lie four elements that must stay as they are.
  std::vector<int> expected(std::size_t{32} * rows);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      if (j % 32 < width)
        expected[i * 32 + j % 32] += (j / 32 + 1) * values[i * columns + j] + values[i % 16 * columns + j];
    }
  }
  const Buffer<int> input(device(), values);
  Buffer<int> output(device(), expected.size());
  const Tensor y(output.data(), {rows, width}, {32, 1}, device());
  const Tensor x(input.data(), {rows, columns}, device()), z(input.data(), {16, columns}, device());
  const Kernel k = pinned("fold", config).with("CLUSTER", cluster);
  k(y, x, z);
  CHECK_RESULT(output.to_vector() == expected);
  return trace_of(k.prepare(y, x, z));
}

}  // namespace hone::testing
