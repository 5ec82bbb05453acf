// Gangs at the ends of rows, and the tests by which they tell that they are not there.
#include <fmt/format.h>

#include <limits>

#include "kernels.h"

namespace hone::testing {
namespace {

template <class T>
void check_bounds(const std::string& type) {
  // Each form has its own branch. The index may wrap within a gang.
  const Kernel kernel(fmt::format(R"(using T = {};
    __global__ void kernel(int* y, unsigned long long from, T low, T high, int rows) {{
      const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
      const int row = blockIdx.y * blockDim.y + threadIdx.y;
      const T i = T(from + t), even = T(from + 2 * t), down = T(from - t);
      y += row * 8 * 128 + t;
      if (i >= low & i < high) y[0] = 1;
      if (low < i & high >= i) y[128] = 1;
      if (!(i < low | i > high | row >= rows)) y[256] = 1;
      if (row < rows & i > low) y[384] = 1;
      if (even >= low & even <= high) y[512] = 1;
      if (down >= low & down < high) y[640] = 1;
      if (i >= low & i < high & i != T(from + 70) & t < 100) y[768] = 1;
      if (i <= high & i < low & (unsigned long long)i >= from) y[896] = 1;
    }})",
                                  type));
  REQUIRE(kernel.has_gangs());
  constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
  for (const std::uint64_t from :
       {std::uint64_t{0}, std::uint64_t{0} - 43, static_cast<std::uint64_t>(most - 63),
        static_cast<std::uint64_t>(most - 62)}) {
    std::vector<T> bounds{least, most};
    for (const int offset : {-1, 0, 1, 7, 8, 14, 15, 31, 32, 62, 63, 64, 127})
      bounds.push_back(static_cast<T>(from + offset));
    for (const T low : bounds) {
      for (const T high : bounds) {
        std::vector<int> y(std::size_t{2} * 8 * 128), expected(y.size());
        kernel({.grid = {2, 1, 1}, .block = {64, 2, 1}}, y.data(), from, low, high, 1);
        for (std::size_t at = 0; at < y.size(); ++at) {
          const std::uint64_t t = at % 128;
          const T i = static_cast<T>(from + t), even = static_cast<T>(from + 2 * t),
                  down = static_cast<T>(from - t);
          const bool is_first_row = at < y.size() / 2, is_inside = i >= low && i < high;
          expected[at] =
              std::array{is_inside,
                         i > low && i <= high,
                         i >= low && i <= high && is_first_row,
                         i > low && is_first_row,
                         even >= low && even <= high,
                         down >= low && down < high,
                         is_inside && t != 70 && t < 100,
                         i <= high && i < low && static_cast<std::uint64_t>(i) >= from}[at / 128 % 8];
        }
        REQUIRE_MESSAGE((y == expected), type, " from ", from, ", between ", low, " and ", high);
      }
    }
  }
}

TEST_CASE("an index between bounds selects the right lanes, wherever in its type they lie") {
  check_bounds<std::int32_t>("int");
  check_bounds<std::uint32_t>("unsigned");
  check_bounds<std::int64_t>("long long");
  check_bounds<std::uint64_t>("unsigned long long");
}

#ifdef __x86_64__
template <class T>
void check_row_ends(const std::string& type, const std::string& processor, unsigned lanes) {
  CompileRequest request = make_request(fmt::format(R"(__global__ void kernel({}* y, int low, int high) {{
      const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
      if (column >= low && column < high) y[row * 48 + column] += 100 * row + column + 1;
    }})",
                                                    type));
  request.source += backend::cpu::row_hint(lanes);
  // It keeps this processor's features, less AVX-512, and so runs here.
  request.target.replace(0, request.target.find(','), processor);
  drop_avx512(request);
  const Kernel kernel(request);
  REQUIRE(kernel.has_gangs());
  for (int low = 0; low <= 16; ++low) {
    for (int high = low; high <= 48; ++high) {
      std::vector<T> y(96, T{7}), expected = y;
      kernel({.grid = {3, 1, 1}, .block = {16, 2, 1}}, y.data(), low, high);
      for (int row = 0; row < 2; ++row) {
        for (int column = low; column < high; ++column)
          expected[row * 48 + column] += static_cast<T>(100 * row + column + 1);
      }
      REQUIRE_MESSAGE((y == expected), type, " on ", processor, ", from ", low, " to ", high);
    }
  }
}

TEST_CASE("gangs at the ends of a row store their own lanes and no others, in AMD's way and in Intel's") {
  for (const char* processor : {"znver3", "haswell"}) {
    for (const unsigned lanes : {8, 16}) {
      CAPTURE(lanes);
      check_row_ends<float>("float", processor, lanes);
      check_row_ends<std::int64_t>("long long", processor, lanes);
    }
  }
}
#endif

TEST_CASE("a gang that breaks up far along a row of the grid leaves each thread its own indices") {
  // Gangs guess that their lanes share a quotient.
  const std::string text =
      R"(template <bool SEES_BLOCK> __global__ void kernel(int* y, int* z, int width, int part) {
      const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
      if (column >= width) return;
      y[row * width + column] += column;
      z[row * width + column] += column / part + 1000 * row + (SEES_BLOCK ? 100000 * threadIdx.x : 0);
    })";
  // A core's share of a row is wider than any block.
  constexpr int width = 70003, height = 6, part = 77;
  for (const bool sees_block : {false, true}) {
    const Kernel kernel(text, fmt::format("kernel<{}>", sees_block));
    REQUIRE(kernel.has_gangs());
    for (const int block : {8, 24, 64}) {
      CAPTURE(block);
      std::vector<int> y(std::size_t{width} * height), z(y.size()), columns(y.size()), expected(y.size());
      const auto wide = static_cast<std::uint32_t>(block);
      kernel({.grid = {width / wide + 1, 2, 1}, .block = {wide, height / 2, 1}}, y.data(), z.data(), width,
             part);
      for (int i = 0; i < width * height; ++i) {
        columns[i] = i % width;
        expected[i] =
            columns[i] / part + 1000 * (i / width) + (sees_block ? 100000 * (columns[i] % block) : 0);
      }
      CHECK((y == columns));
      CHECK((z == expected));
    }
  }
}

}  // namespace
}  // namespace hone::testing
