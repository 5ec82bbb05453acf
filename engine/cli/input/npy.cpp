#include "engine/cli/input/npy.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "engine/cli/input/npy_header.h"

namespace hone::cli {
namespace {

class Input {
 public:
  explicit Input(const std::filesystem::path& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
    if (!file_) fail();
    std::error_code not_a_file;
    const std::uintmax_t size = std::filesystem::file_size(path, not_a_file);
    if (!not_a_file) step_ = std::max<std::size_t>(step_, size);
  }

  /// Fewer than `count` at the end. Memory grows with what arrives, not with what a header claims.
  std::string read_up_to(std::size_t count) {
    std::string bytes;
    while (bytes.size() < count && std::feof(file_.get()) == 0) {
      const std::size_t done = bytes.size();
      bytes.resize(done + std::min(count - done, step_));
      bytes.resize(done + std::fread(&bytes[done], 1, bytes.size() - done, file_.get()));
      if (std::ferror(file_.get()) != 0) fail();
    }
    return bytes;
  }

  std::string read(std::size_t count, std::string_view what) {
    std::string bytes = read_up_to(count);
    if (bytes.size() < count) {
      throw Error(fmt::format("it is truncated: it has {} of the {} bytes of its {}; save the array again",
                              bytes.size(), count, what));
    }
    return bytes;
  }

 private:
  [[noreturn]] static void fail() { throw Error(std::generic_category().message(errno)); }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t step_ = std::size_t{1} << 20;
};

void check_magic(std::string_view start) {
  if (start == npy_magic) return;
  if (start.empty()) throw Error("it is empty; write it with numpy.save");
  if (npy_magic.starts_with(start)) throw Error("it is truncated before its header; save the array again");
  if (start.starts_with("PK")) throw Error("it is an archive, such as .npz; save one array with numpy.save");
  if (start.starts_with('\x80')) throw Error("it is pickled; save the array with numpy.save");
  throw Error("it is not a .npy file; write it with numpy.save");
}

std::string read_header(Input& input) {
  check_magic(input.read_up_to(npy_magic.size()));
  const std::string version = input.read(2, "version");
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw Error(fmt::format("its format version is {}.{}; hone reads 1.0, 2.0 and 3.0", major, minor));
  }
  const std::string field = input.read(major == 1 ? 2 : 4, "header's length");
  std::uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  return input.read(length, "header");
}

void swap_bytes(Array& array) {
  const std::size_t item_size = size_of(part_of(array.dtype));
  for (std::size_t offset = 0; offset < array.bytes.size(); offset += item_size) {
    std::reverse(&array.bytes[offset], &array.bytes[offset + item_size]);
  }
}

/// The elements of an array whose first index varies fastest, with the last varying fastest instead.
std::string to_row_major(const Array& array) {
  const Shape& shape = array.shape;
  const std::size_t item_size = size_of(array.dtype);
  Shape strides(shape.size(), static_cast<std::int64_t>(item_size));
  for (std::size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];

  std::string bytes(array.bytes.size(), '\0');
  Shape index(shape.size());
  std::int64_t from = 0;
  for (std::size_t to = 0; to < bytes.size(); to += item_size) {
    std::memcpy(&bytes[to], array.bytes.data() + from, item_size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

Array read_array(Input input, std::optional<DType> stated) {
  const NpyHeader header = parse_npy_header(read_header(input), stated);
  Array array{header.dtype, header.shape,
              input.read(count_bytes(header.dtype, header.shape).value(), "elements")};
  if (!input.read_up_to(1).empty()) {
    throw Error("it has trailing bytes after its last element; save one array in each file");
  }
  if (header.big_endian) swap_bytes(array);
  if (header.fortran_order) array.bytes = to_row_major(array);
  if (array.dtype == DType::boolean) {
    // To NumPy any byte but 0 is true; to C++ any but 0 and 1 is undefined.
    for (char& byte : array.bytes) byte = static_cast<char>(byte != 0);
  }
  return array;
}

}  // namespace

Array read_npy(const std::filesystem::path& path, std::optional<DType> stated) {
  try {
    return read_array(Input(path), stated);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

std::string npy_preamble(const Array& array) {
  // The format asks for elements that start at a multiple of 64 bytes, after spaces and a line end.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t before_header = npy_magic.size() + 4;
  std::string header = print_npy_header(array.dtype, array.shape);
  header.append(alignment - 1 - (before_header + header.size()) % alignment, ' ');
  header += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  return std::string(npy_magic) + version_and_length + header;
}

}  // namespace hone::cli
