// The standard headers, alone and beside libcu++.
#include "devices.h"
#include "standard.cuh"

namespace hone::testing {
namespace {

const std::string user = R"(
  #include "standard.cuh"
  __global__ void kernel(float* y, uint n) {
    auto [low, high] = std::make_pair(y[0], std::max(y[1], -INFINITY));
    std::swap(low, high);
    std::memcpy(y, &low, sizeof low);
    y[n] = std::exchange(high, NAN) + std::abs(high) + std::numeric_limits<float>::quiet_NaN();
  })";

TEST_CASE("the standard headers hold what the host's hold") {
  build(user);
  build("#define T 1\n#define Type 2\n#define N 3\n" + user, {"-std=c++17"});
}

TEST_CASE("libcu++'s headers may come before or after them") {
  const std::string others = R"(
    #include <cuda/std/array>
    #include <cuda/std/cmath>
    #include <cuda/std/cstdint>
    #include <cuda/std/limits>
    #include <cuda/std/type_traits>
    #include <cuda/std/utility>
    static_assert(cuda::std::is_same_v<cuda::std::int64_t, int64_t>);
    static_assert(cuda::std::numeric_limits<short>::max() == cuda::std::make_pair(32767, 0).first);
  )";
  build(others + user);
  build(user + others);
}

TEST_CASE("numeric_limits knows the 16-bit floats, and may be specialized") {
  build(R"(
    #include <limits>
    #include <cuda_bf16.h>
    template <class T> constexpr uint16_t bits(T value) { return __builtin_bit_cast(uint16_t, value); }
    using Half = std::numeric_limits<half>;
    static_assert(bits(Half::lowest()) == 0xFBFF && bits(Half::epsilon()) == 0x1400 && Half::digits == 11);
    static_assert(bits(std::numeric_limits<const nv_bfloat16>::infinity()) == 0x7F80);
    template <> struct std::numeric_limits<half2> { static constexpr int digits = 22; };
    __global__ void kernel(half* y) { *y = Half::max(); })");
}

TEST_CASE("the narrow floats convert and compute in C++17 too") {
  build(R"(
    #include <cuda_fp8.h>
    __global__ void kernel(half* x, nv_bfloat162* pair, uint8_t* byte, int* whole) {
      *byte = x[0] * x[1], *whole = x[2], *pair += -*pair;
      if (x[3]) x[3] = half(__nv_fp8_e4m3(x[3]));
    })",
        {"-std=c++17"});
}

TEST_CASE("CUDA's small headers compile") {
  build(R"(
    #include <cuComplex.h>
    #include <cuda_pipeline_primitives.h>
    #include <math_constants.h>
    __global__ void kernel(cudaPitchedPtr rows, cudaExtent extent) {
      cuComplex* y = static_cast<cuComplex*>(rows.ptr) + rows.pitch * extent.height;
      __shared__ cuComplex staged;
      __pipeline_memcpy_async(&staged, y, sizeof staged);
      __pipeline_commit();
      __pipeline_wait_prior(0);
      *y = cuCdivf(staged, make_cuComplex(CUDART_PI_F, CUDART_INF_F));
    })");
}

}  // namespace
}  // namespace hone::testing
