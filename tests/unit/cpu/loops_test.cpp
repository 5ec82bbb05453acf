// Loops that gangs run in another order than a thread alone would.
#include <algorithm>
#include <climits>
#include <numeric>

#include "kernels.h"

namespace hone::testing {
namespace {

TEST_CASE("threads that leave a loop in different rounds, and then part at a bound, repeat no round") {
  const Kernel kernel(R"(__global__ void kernel(int* y, const int* rounds, int all, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      int k = 0;
      do atomicAdd(y + i, 1);
      while (rounds[k++ * all + i] != 0);
      if (i < n) y[i] += 100;
    })");
  REQUIRE(kernel.has_gangs());
  std::vector<int> y(64), expected(64), rounds(3 * y.size());
  for (int i = 0; i < 64; ++i) {
    for (int k = 0; k < i % 3; ++k) rounds[k * 64 + i] = 1;
    expected[i] = i % 3 + 1 + (i < 45 ? 100 : 0);
  }
  kernel(linear(1, 64), y.data(), rounds.data(), 64, 45);
  CHECK((y == expected));
}

TEST_CASE("a loop that strides over the grid runs each round once, and a thread's rounds in order") {
  const std::string text = R"(template <class Index, int FORM>
    __global__ void kernel(unsigned* y, unsigned* last, long long from, long long to) {
      const Index first = from, end = to, all = gridDim.x * blockDim.x, t = blockIdx.x * blockDim.x + threadIdx.x;
      unsigned* own = y + t;
      unsigned count = FORM == 1 ? last[t] : 0;
      for (Index i = first + t; i < end; i += all, own += all) {
        *own += last[t] + 1;
        last[t] = ++count;
        if (FORM == 2 && count == 1000) break;
      }
    })";
  for (const auto& [instance, from] : {std::pair<std::string, std::int64_t>{"kernel<int, 0>", -700},
                                       {"kernel<unsigned, 0>", 0xFFFF0000},
                                       {"kernel<long long, 0>", -(std::int64_t{1} << 40)},
                                       {"kernel<int, 1>", 0},
                                       {"kernel<size_t, 2>", 5}}) {
    const Kernel kernel(text, instance);
    for (const auto [blocks, threads, count] :
         {std::array{5U, 64U, 3001U}, {3U, 7U, 100U}, {200U, 96U, 20000U}, {2U, 32U, 0U}}) {
      CAPTURE(instance);
      CAPTURE(threads);
      const unsigned all = blocks * threads;
      std::vector<unsigned> y(count + all), last(all), expected(count + all);
      kernel(linear(blocks, threads), y.data(), last.data(), from, from + count);
      for (unsigned i = 0; i < count; ++i) expected[i] = i / all + 1;
      CHECK((y == expected));
    }
  }
}

TEST_CASE("a loop over the grid may count down, or begin below zero, by wrapping") {
  const std::string text = R"(template <bool DOWN> __global__ void kernel(unsigned* y, unsigned n) {
      const unsigned t = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x;
      if (DOWN) {
        const int step = (n > 0 ? -1 : 1) * int(all);
        for (unsigned i = n - 1 - t; i < n; i += step) y[i] += 1;
      } else {
        unsigned i = t - all;
        do y[i + all] += 1;
        while ((i += all) < n - all);
      }
    })";
  for (const char* instance : {"kernel<true>", "kernel<false>"}) {
    std::vector<unsigned> y(1000);
    Kernel(text, instance)(linear(3, 64), y.data(), 1000U);
    CHECK(y == std::vector<unsigned>(1000, 1));
  }
}

TEST_CASE("a loop over the grid whose index overflows is an error, not cut short") {
  const std::string text = R"(template <class Index> __global__ void kernel(int* y, Index from, Index to) {
      for (Index i = from + blockIdx.x * blockDim.x + threadIdx.x; i < to; i += gridDim.x * blockDim.x) y[i - from] += 1;
    })";
  for (const auto& [instance, most] :
       {std::pair{"kernel<int>", unsigned{INT_MAX}}, {"kernel<unsigned>", UINT_MAX}}) {
    const Kernel kernel(text, instance);
    std::vector<int> y(900);
    kernel(linear(2, 64), y.data(), most - 1027, most - 127);
    CHECK(y == std::vector<int>(900, 1));
    CHECK_ERROR(DeviceError, kernel(linear(2, 64), y.data(), most - 1026, most - 126), "kernel.cu:2",
                "overflows");
  }
}

TEST_CASE("a block goes through memory in order, whatever the form of its loop") {
  for (const char* loop :
       {"for (int i = x; i < n; i += blockDim.x)", "for (size_t i = x; i < n; i += 128)",
        "for (int i = x; i < n; i += gridDim.x * blockDim.x)",
        "for (int k = 0; k < 2; ++k) if (const int i = k * 128 + x; i < n)",
        "for (int k = 0, i = x; k < 4; ++k, i += blockDim.x) if (i < n)",
        "for (int k = 0; k < 4; ++k) if (const int i = x + k * 128; i >= n) break; else"}) {
    CAPTURE(std::string(loop));
    const Kernel kernel(std::string(R"(
      __global__ void kernel(int* order, int* count, int n) {
        const int x = threadIdx.x;
        )") + loop + " { order[i] = atomicAdd(count, 1); }\n if (x < 3) atomicAdd(count + 1, 1); }");
    std::vector<int> order(250), expected(250), counts(2);
    kernel(linear(1, 128), order.data(), counts.data(), 250);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(order == expected);
    CHECK(counts == std::vector{250, 3});

    // Rows that the kernel does not tell apart each do all the work.
    counts = {0, 0};
    kernel({.grid = {1, 1, 1}, .block = {128, 2, 3}}, order.data(), counts.data(), 250);
    CHECK(counts == std::vector{6 * 250, 6 * 3});
  }
}

TEST_CASE("each element of a 3-D array is visited once where blocks run row by row") {
  const Kernel kernel(R"(__global__ void kernel(int* y, int width, int height, int depth) {
      const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
      const int plane = blockIdx.z * blockDim.z + threadIdx.z, i = (plane * height + row) * width + column;
      if (column < width && row < height && plane < depth) y[i] += i + 1;
    })");
  REQUIRE(kernel.has_gangs());
  for (const auto [x, y, z] : {std::array{16U, 16U, 1U}, {32U, 3U, 2U}, {8U, 1U, 5U}, {5U, 2U, 2U}}) {
    CAPTURE(x);
    std::vector<int> values(std::size_t{75} * 19 * 7), expected(values.size());
    kernel({.grid = {(75 + x - 1) / x, (19 + y - 1) / y, (7 + z - 1) / z}, .block = {x, y, z}}, values.data(),
           75, 19, 7);
    std::iota(expected.begin(), expected.end(), 1);
    CHECK((values == expected));
  }
}

TEST_CASE("a thread takes its adjacent items in order, however its arrays overlap") {
  const Kernel kernel(R"(__global__ void kernel(int* y, const int* x, int n) {
      const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
      for (int k = 0; k < 4; ++k) {
        if (first + k < n) y[first + k] = 3 * x[first + k] + 1;
      }
    })");
  REQUIRE(kernel.has_gangs());
  // Where they overlap but in place, only one thread runs: others would race with it.
  for (const auto& [offset, n] :
       {std::pair{0, 999}, {1000, 999}, {-1000, 998}, {-1, 4}, {-3, 4}, {-4, 4}, {1, 4}, {3, 4}}) {
    CAPTURE(offset);
    std::vector<int> values(3000);
    std::iota(values.begin(), values.end(), 0);
    std::vector<int> expected = values;
    for (int i = 1000; i < 1000 + n; ++i) expected[i] = 3 * expected[i + offset] + 1;
    kernel(linear(4, 64), values.data() + 1000, values.data() + 1000 + offset, n);
    CHECK((values == expected));
  }
}

TEST_CASE("a thread's adjacent items end at a bound just below where their index would wrap") {
  const std::string text = R"(template <class Index> __global__ void kernel(int* y, Index from, Index to) {
      const Index first = from + Index(threadIdx.x) * 4;
      for (int k = 0; k < 4 && first + k < to; ++k) y[threadIdx.x * 4 + k] += 1;
    })";
  for (const auto& [instance, to] :
       {std::pair{"kernel<int>", unsigned{INT_MAX}}, {"kernel<unsigned>", UINT_MAX}}) {
    std::vector<int> y(128), expected(128);
    Kernel(text, instance)(linear(1, 32), y.data(), to - 126, to);
    std::fill_n(expected.begin(), 126, 1);
    CHECK(y == expected);
  }
}

TEST_CASE("a thread that reads all its adjacent items at once sees those that it has written") {
  const Kernel kernel(R"(__global__ void kernel(unsigned char* y) {
      unsigned char* item = y + threadIdx.x * 4;
      for (long k = 0; k < 4; ++k, ++item) {
        unsigned all;
        memcpy(&all, item - k, 4);
        *item = __popc(all) + 1;
      }
    })");
  std::vector<unsigned> y(32);
  kernel(linear(1, 32), y.data());
  CHECK(y == std::vector<unsigned>(32, 0x05030201));
}

}  // namespace
}  // namespace hone::testing
