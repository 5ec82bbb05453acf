// NumPy 2.4 wrote the files in fixtures/, with ml_dtypes 0.7 for bf16 and fp8.
#include "engine/cli/input/npy.h"

#include <hone/error.h>

#include <numeric>

#include "support/testing.h"

namespace hone::cli {
namespace {

std::filesystem::path fixture(const std::string& name) {
  return HONE_SOURCE_DIR "/tests/unit/cli/fixtures/" + name + ".npy";
}

template <class T>
void check_array(const Array& array, const Shape& shape, const std::vector<T>& elements) {
  CHECK(array.dtype == dtype_of<T>);
  CHECK(array.shape == shape);
  CHECK(array.bytes ==
        std::string(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)));
}

Array read_bytes(const std::string& bytes, std::optional<DType> stated = {}) {
  const testing::TemporaryFolder folder;
  return read_npy(folder.write("input.npy", bytes), stated);
}

std::string with_header(const std::string& header) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header;
}

std::string file_of(const std::string& descr, const std::string& shape = "(2,)") {
  return with_header("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n");
}

TEST_CASE("reads what NumPy wrote") {
  for (const char* name : {"f32", "f32_version2", "f32_version3"}) {
    check_array<float>(read_npy(fixture(name)), {2, 3}, {0, 1, 2, 3, 4, 5});
  }
  std::vector<std::int16_t> counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  check_array(read_npy(fixture("i16_big_fortran")), {2, 3, 4}, counting);
  check_array<double>(read_npy(fixture("f64_scalar")), {}, {2.5});
  check_array<std::uint8_t>(read_npy(fixture("u8_empty")), {0, 3}, {});
  check_array(read_npy(fixture("f16")), {2}, std::vector{f16(1), f16(-2)});
  CHECK(read_npy(fixture("bool")).dtype == DType::boolean);
  CHECK(read_npy(fixture("bool")).bytes == std::string{1, 0, 1});
}

TEST_CASE("writes the bytes that NumPy writes") {
  for (const char* name : {"f32", "f64_scalar", "u8_empty", "bool", "f16"}) {
    const Array array = read_npy(fixture(name));
    CHECK(npy_preamble(array) + array.bytes == testing::read_file(fixture(name)));
  }
}

TEST_CASE("every dtype round-trips") {
  for (auto number = static_cast<int>(DType::boolean); number <= static_cast<int>(DType::f8e8m0fnu);
       ++number) {
    const auto dtype = static_cast<DType>(number);
    const Array array{dtype, {3, 5}, random_bytes(dtype, 15 * size_of(dtype), "x")};
    const Array copy = read_bytes(npy_preamble(array) + array.bytes, array.dtype);
    CHECK(copy.dtype == array.dtype);
    CHECK(copy.bytes == array.bytes);
  }
}

TEST_CASE("the dtypes that NumPy lacks are stated, never guessed or converted") {
  check_array(read_npy(fixture("bf16"), DType::bf16), {2}, std::vector{bf16(1), bf16(-2)});
  check_array(read_npy(fixture("f8e4m3fn"), DType::f8e4m3fn), {2}, std::vector{f8e4m3fn(1), f8e4m3fn(-2)});
  check_array(read_npy(fixture("f8e5m2")), {2}, std::vector{f8e5m2(1), f8e5m2(-2)});
  check_array(read_bytes(file_of("'>u2'", "(1,)") + "\x3F\x80", DType::bf16), {1}, std::vector{bf16(1)});
  CHECK_ERROR(Error, read_npy(fixture("bf16")), "bf16.npy", "bf16@");
  CHECK_ERROR(Error, read_npy(fixture("f8e4m3fn")), "f8e4m3fn@");
  CHECK_ERROR(Error, read_npy(fixture("f16"), DType::bf16), "holds f16, not bf16");
  CHECK_ERROR(Error, read_npy(fixture("f32"), DType::i32), "holds f32, not i32");
  CHECK_ERROR(Error, read_npy(fixture("f8e5m2"), DType::f8e4m3fn), "holds f8e5m2");
  CHECK_ERROR(Error, read_npy(fixture("bf16"), DType::f8e5m2), "holds '<V2'");
}

TEST_CASE("headers from other writers") {
  const Array array =
      read_bytes(with_header(R"({"shape":(1L,2L),"fortran_order":True,"descr":"b1"})") + "\x02\x01");
  CHECK(array.shape == Shape{1, 2});
  CHECK(array.bytes == "\x01\x01");
}

TEST_CASE("a file cut at any byte is refused") {
  const std::string whole = testing::read_file(fixture("f32_version2"));
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_ERROR(Error, read_bytes(whole.substr(0, size)), "input.npy", "truncated");
  }
  CHECK_ERROR(Error, read_bytes(whole + '\0'), "trailing bytes");
  CHECK_ERROR(Error, read_bytes(file_of("'<f8'", "(1000000000000000,)")), "truncated");
}

TEST_CASE("each kind of bad file gets its cause") {
  const std::pair<std::string, const char*> rows[] = {
      {"", "empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\x03\x04", ".npz"},
      {"\x80\x04\x95", "pickled"},
      {std::string("\x93NUMPY\x04\x00", 8), "version is 4.0"},
      {file_of("'|O'"), "pickled"},
      {file_of("[('a', '<f4')]"), "structured"},
      {file_of("'<c32'"), "complex"},
      {file_of("'<U3'"), "strings"},
      {file_of("'<M8[ns]'"), "dates"},
      {file_of("'<f16'"), "'<f16'"},
      {file_of("''"), "lacks"},
      {file_of("'<f4'", "(-1,)"), "shape"},
      {file_of("'<f4'", "(2.0,)"), "header is damaged"},
      {file_of("'<f4'", "(4294967296, 4294967296)"), "overflows"},
      {file_of("'<f4'", "(99999999999999999999,)"), "overflows"},
      {file_of("'<f4'", "(1,1,1,1,1,1,1,1,1)"), "9 dimensions"},
      {file_of("'<f4', 'descr': '<f8'"), "repeated"},
      {with_header("{'descr': '<f4'}"), "lacks"},
      {with_header("{'descr': '<f4"), "header is damaged"}};
  for (const auto& row : rows) CHECK_ERROR(Error, read_bytes(row.first), "input.npy", row.second);
  CHECK_ERROR(Error, read_npy(fixture("absent")), "absent.npy", "No such file");
  CHECK_ERROR(Error, read_npy(HONE_SOURCE_DIR), "directory");
}

}  // namespace
}  // namespace hone::cli
