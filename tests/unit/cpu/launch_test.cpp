// The lowering: every thread runs once, with its own coordinates and memory.
#include <algorithm>
#include <cfenv>
#include <climits>
#include <cstring>
#include <numeric>
#include <random>

#include "kernels.h"

namespace hone::testing {
namespace {

template <class T>
std::vector<T> counting(std::size_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

TEST_CASE("axpy stops at n, in place or not") {
  const Kernel narrow(axpy_source, "axpy<128, 4, float, int>");
  const Kernel wide(axpy_source, "axpy<128, 1, float, int64_t>");
  for (const int n : {0, 1, 7, 31, 32, 33, 127, 128, 129, 511, 512, 513, 1000, 4096}) {
    std::vector<float> x = counting<float>(5000), y(5000, 1), expected_x = x, expected_y = y;
    for (int i = 0; i < n; ++i) expected_y[i] += 2 * x[i], expected_x[i] *= 4;
    narrow(linear(n / 512 + 1, 128), y.data(), x.data(), 2.0f, n);
    wide(linear(n / 128 + 1, 128), x.data(), x.data(), 3.0f, std::int64_t{n});
    CHECK_MESSAGE(y == expected_y, n);
    CHECK_MESSAGE(x == expected_x, n);
  }
}

TEST_CASE("each thread of a 3-D grid runs once and knows its place") {
  const Kernel kernel(R"(
    __noinline__ __device__ unsigned flat(uint3 at, dim3 extent) { return (at.z * extent.y + at.y) * extent.x + at.x; }
    __noinline__ unsigned thread() { return flat(threadIdx, blockDim); }
    template <class F> unsigned call(F function) { return function(); }
    extern "C" __global__ void kernel(unsigned* out) {
      unsigned i = flat(blockIdx, gridDim) * blockDim.x * blockDim.y * blockDim.z + call(&thread);
      out[i] += i;
    })");
  for (const Geometry& geometry :
       {Geometry{}, Geometry{{5, 3, 2}, {19, 2, 3}}, Geometry{{1, 37, 5}, {1, 1, 64}},
        Geometry{{3, 1, 1}, {1024, 1, 1}}, Geometry{{1001, 1, 3}, {1, 1, 1}}}) {
    std::size_t threads = 1;
    for (int axis = 0; axis < 3; ++axis) threads *= std::size_t{geometry.grid[axis]} * geometry.block[axis];
    std::vector<unsigned> out(threads);
    kernel(geometry, out.data());
    CHECK(out == counting<unsigned>(threads));
  }
}

// Each body is compiled twice: here, to run thread by thread, and as a kernel.
#define GUARDED(...)                                                             \
  Guarded {                                                                      \
    #__VA_ARGS__, [](int* y, unsigned t, unsigned a, unsigned b) { __VA_ARGS__ } \
  }
struct Guarded {
  const char* text;
  void (*run)(int* y, unsigned t, unsigned a, unsigned b);
};

TEST_CASE("bounds checks hold where indices wrap, fall or start below zero") {
  // clang-format off
  const Guarded cases[] = {
      GUARDED(if (t + a < b) y[t] += 1;),
      GUARDED(if (int(t + a) < int(b)) y[t] += 1;),
      GUARDED(if (int(a - 3 * t) >= int(b)) return; y[t] += 1;),
      GUARDED(if (a - t > b || t * 2 + b <= a) y[t] += 1;),
      GUARDED(int i = int(t + a); if (i > 0 && i < 200) y[i] += int(t + b);),
      GUARDED(unsigned i = a - t; if (i < 200) y[i] = int(b + t); else y[t + 200] = 7;),
      GUARDED(y[t] = int((static_cast<long long>(int(t + a)) + b) >> 31);),
      GUARDED(y[t] = int((static_cast<unsigned long long>(a - 5 * t - 9) + b) >> 31);),
      GUARDED(if (static_cast<long long>(int(t * 4 + a + 77)) - int(b) < 5) y[t] += 1;),
      GUARDED(if (b < 32 && (a << b) + t < 100) y[t] += 1;),
  };
  // clang-format on
  const unsigned edges[] = {0, 100, INT_MAX, UINT_MAX};
  std::mt19937 random(1);
  const auto near_an_edge = [&] { return edges[random() % 4] + static_cast<unsigned>(random() % 301) - 150; };
  for (const Guarded& guarded : cases) {
    const Kernel kernel(std::string("__global__ void kernel(int* y, unsigned a, unsigned b) {"
                                    "unsigned t = blockIdx.x * blockDim.x + threadIdx.x;") +
                        guarded.text + "}");
    int wrong = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      const unsigned a = near_an_edge(), b = near_an_edge(), threads = random() % 100 + 1;
      std::vector<int> y(400), expected(400);
      for (unsigned t = 0; t < 2 * threads; ++t) guarded.run(expected.data(), t, a, b);
      kernel(linear(2, threads), y.data(), a, b);
      wrong += y == expected ? 0 : 1;
    }
    CHECK_MESSAGE(wrong == 0, std::string(guarded.text));
  }
}

TEST_CASE("elements are not taken for adjacent because an index that wraps makes the ends so") {
  for (const std::string offset : {"offsets[t]", "250"}) {
    const Kernel kernel(
        R"(__global__ void kernel(int* y, const int* x, const unsigned char* offsets, unsigned n) {
        const unsigned t = threadIdx.x;
        const int* row = x + size_t(t) * 16;
        const unsigned char column = t + )" +
        offset + "; if (t < n) y[t] = row[column]; }");
    REQUIRE(kernel.has_gangs());
    std::vector<int> x(1024), y(17);
    std::iota(x.begin(), x.end(), 0);
    const std::vector<unsigned char> offsets(32, 250);
    kernel(linear(1, 32), y.data(), x.data(), offsets.data(), 17U);
    for (int t = 0; t < 17; ++t) CHECK(y[t] == t * 16 + (t + 250) % 256);
  }
}

TEST_CASE("a thread sees its own writes through another pointer") {
  const Kernel kernel(R"(
    __global__ void kernel(int* y, const int* x) {
      int i = 2 * threadIdx.x;
      y[i + 1] = x[i];
      y[i] = x[i + 1] + 1;
    })");
  std::vector<int> y = counting<int>(512), expected = y;
  for (int i = 0; i < 512; i += 2) expected[i] = i + 1, expected[i + 1] = i;
  kernel(linear(1, 256), y.data(), y.data());
  CHECK(y == expected);

  const Kernel punning(
      "__global__ void kernel(float* y, int* x) { int i = threadIdx.x; x[i] = 1; y[i] = 2; x[i] += 1; }");
  punning(linear(1, 512), y.data(), y.data());
  CHECK(y == std::vector<int>(512, 0x40000001));
}

TEST_CASE("local arrays and arguments are each thread's own") {
  const Kernel kernel(R"(
    struct Table { int values[8]; };
    __global__ void kernel(int* y, Table table, const __grid_constant__ Table fixed) {
      int t = threadIdx.x, local[8];
      for (int k = 0; k < 8; ++k) local[k] = t * k;
      table.values[t % 8] += t;
      y[t] = local[y[t] % 8] + table.values[y[t] % 8] + fixed.values[t % 3];
    })");
  const std::array<int, 8> table{10, 20, 30, 40, 50, 60, 70, 80};
  std::vector<int> y = counting<int>(256), expected(256);
  for (int t = 0; t < 256; ++t) expected[t] = t * (t % 8) + table[t % 8] + t + table[t % 3];
  kernel(linear(1, 256), y.data(), table, table);
  CHECK(y == expected);
}

TEST_CASE("arguments need not be aligned") {
  const Kernel kernel("__global__ void kernel(char c, float4 v, double* y) { *y = c + v.x + v.w; }");
  double y = 0;
  double* const address = &y;
  const float vector[] = {1, 2, 3, 4};
  alignas(16) char bytes[25] = {10};
  std::memcpy(bytes + 1, vector, 16);
  std::memcpy(bytes + 17, static_cast<const void*>(&address), 8);
  void* parameters[] = {bytes, bytes + 1, bytes + 17};
  kernel.function->launch({}, parameters, nullptr);
  CHECK(y == 15);
}

TEST_CASE("shared memory, static and dynamic, is each block's own") {
  const Kernel kernel(R"(
    __shared__ int outer[64];
    struct Empty { Empty() {} int value; };
    __shared__ Empty constructed;
    __global__ void other(int* y) { __shared__ int unused[4000]; unused[*y] = 1; *y = unused[0]; }
    __global__ void kernel(int* y, int last) {
      static __shared__ char odd[65];
      __shared__ volatile int inner[64];
      extern __shared__ __align__(128) int dynamic[];
      int t = threadIdx.x, i = blockIdx.x * 64 + t;
      outer[t] = i, odd[t] = 3, inner[t] = 2 * i, dynamic[t] = 4 * i, dynamic[last - t] = 8 * i;
      int u = t + y[i];
      y[i] = outer[u] + odd[u] + inner[u] + dynamic[u] + dynamic[last - u] + uintptr_t(dynamic) % 128;
    })");
  const std::uint32_t room = kernel.function->max_dynamic_shared;
  CHECK(room == backend::cpu::open_device().info().max_shared - 640);
  std::vector<int> y(std::size_t{500} * 64), expected = counting<int>(y.size());
  for (int& value : expected) value = 15 * value + 3;
  kernel(linear(500, 64, room), y.data(), static_cast<int>(room / 4 - 1));
  CHECK(y == expected);
}

TEST_CASE("loops, recursion, virtual calls and device variables work") {
  const Kernel kernel(R"(
    __constant__ int weights[3] = {1, 10, 100};
    __device__ int launches;
    __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    struct Shape { virtual int sides() const = 0; };
    struct Triangle : Shape { int sides() const override { return 3; } };
    __noinline__ int count(const Shape& shape) { return shape.sides(); }
    namespace {
    static __global__ void __launch_bounds__(64, 2) kernel(int* __restrict__ y, int n) {
      if (threadIdx.x + blockIdx.x == 0) y[n] = ++launches + count(Triangle());
      #pragma unroll 4
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        y[i] = fibonacci(i % 7) * weights[i % 3];
    }})");
  CHECK(kernel.function->max_threads == 64);
  const int fibonacci[] = {0, 1, 1, 2, 3, 5, 8}, weights[] = {1, 10, 100};
  std::vector<int> y(1001), expected(1001, 5);
  for (int i = 0; i < 1000; ++i) expected[i] = fibonacci[i % 7] * weights[i % 3];
  kernel(linear(3, 64), y.data(), 1000);
  kernel(linear(1, 5), y.data(), 1000);
  CHECK(y == expected);
}

TEST_CASE("a failed assert or a trap throws, and the kernel can run again") {
  const Kernel kernel(R"(__global__ void kernel(int* y, unsigned bad) {
      assert(blockIdx.x != bad);
      if (bad == 1000) __trap();
      y[blockIdx.x] = 1;
    })");
  std::vector<int> y(64);
  for (const unsigned bad : {0U, 63U}) {
    CHECK_ERROR(DeviceError, kernel(linear(64, 1), y.data(), bad), "kernel.cu:2", "blockIdx.x != bad");
  }
  CHECK_ERROR(DeviceError, kernel(linear(1, 1), y.data(), 1000U), "kernel.cu:3", "__trap");
  kernel(linear(64, 1), y.data(), 64U);
  CHECK(y == std::vector<int>(64, 1));
}

TEST_CASE("a shift by the width or more moves all the bits out") {
  const Kernel kernel(R"(#include <cstdint>
    __global__ void kernel(unsigned* y, unsigned by) {
      const unsigned count = by + threadIdx.x;
      y[threadIdx.x] = (~0u >> count) + (1u << count) + (INT32_MIN >> count) + unsigned(1ull << 2 * count);
    })");
  for (const std::uint32_t threads : {32U, 3U}) {
    std::vector<unsigned> y(threads);
    kernel(linear(1, threads), y.data(), 32U);
    CHECK(y == std::vector<unsigned>(threads, ~0U));
  }
}

TEST_CASE("a division that has no result does not end the process, and harms no other") {
  const Kernel kernel(R"(__global__ void kernel(long long* y, const int* by, int least) {
      const int t = threadIdx.x;
      y[t] = (least + t) / by[t] + (least + t) % by[t] + 100ULL / unsigned(by[t]) + (1LL << 63) / by[t] % 2;
    })");
  for (const std::uint32_t threads : {32U, 5U}) {
    std::vector<int> by(threads, 2);
    by[0] = by[1] = -1;
    by[2] = 0;
    std::vector<std::int64_t> y(threads);
    kernel(linear(1, threads), y.data(), by.data(), INT32_MIN);
    CHECK(y[1] == INT32_MAX);
    CHECK(y[4] == (INT32_MIN + 4) / 2 + 50);
  }
}

TEST_CASE("the caller's rounding mode neither reaches the kernel nor is lost") {
  const Kernel kernel(
      "__global__ void kernel(float* y, float tiny) { y[blockIdx.x] = (1 + tiny) * tiny / 4; }");
  std::vector<float> y(64);
  std::fesetround(FE_UPWARD);
  kernel(linear(64, 1), y.data(), 0x1p-130f);
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  CHECK(y == std::vector<float>(64, 0x1p-132f));
}

}  // namespace
}  // namespace hone::testing
