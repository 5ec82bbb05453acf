#include "engine/cli/input/files.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <cerrno>
#include <fstream>

namespace hone::cli {

std::string read_bytes(const std::filesystem::path& file, std::size_t max_bytes) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  char block[1 << 16];
  while (bytes.size() <= max_bytes && stream.read(block, sizeof block).gcount() > 0)
    bytes.append(block, static_cast<std::size_t>(stream.gcount()));
  if (!stream.is_open() || stream.bad())
    throw Error(fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  if (bytes.size() > max_bytes)
    throw Error(fmt::format("{} has more than {} bytes", file.string(), max_bytes));
  return bytes;
}

}  // namespace hone::cli
