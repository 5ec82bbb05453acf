// `view`: tensors for pointers to vectors.
#include "integration/fixture.h"

namespace hone::testing {
namespace {

const std::string copy_source = one_thread + R"(
#pragma hone view y as f32
#pragma hone view x as f32
#pragma hone extent x = n
template <class V = float4>
__global__ void k(V* y, const V* x, int n) {
  for (int i = 0; i < n * sizeof(float) / sizeof(V); ++i) y[i] = x[i];
})";

TEST_CASE_FIXTURE(Fixture, "a view takes its dtype, at the alignment of what the kernel points to") {
  const Kernel k = load(copy_source);
  Buffer<float> y = filled(8, 0.0F);
  const Buffer<float> x = counting<float>(12);
  k(y, x.data() + 4, 4);
  CHECK_RESULT(y.to_vector() == std::vector<float>{4, 5, 6, 7, 0, 0, 0, 0});
  CHECK_ERROR(ArgumentError, k(y, x.data() + 2, 4), "'x'", "must be aligned to 16 bytes");
  CHECK_ERROR(ArgumentError, k(y, counting<int>(8), 8), "takes a tensor of f32 by its 'view'", "i32");
  CHECK_ERROR(ArgumentError, k(y, x, 16), "has 12 elements");
  CHECK_ERROR(ArgumentError, load(one_thread + "__global__ void k(float4* y) {}")(y), "'view'");
  CHECK_ERROR(
      ArgumentError,
      load(one_thread + "__global__ void k(float3* y) {}", {.directives = {"view y as f64"}})(filled(3, 0.0)),
      "12-byte struct", "evenly");
}

TEST_CASE_FIXTURE(Fixture, "the width of a view can be tuned, and falls back for a misaligned tensor") {
  const Kernel k =
      load(copy_source, {.directives = {"tune V = float4, float2, float", "require aligned(x, sizeof(V))"}});
  Buffer<float> y = filled(8, 0.0F);
  const Buffer<float> x = counting<float>(12);
  CHECK(std::ranges::count(k.prepare(y, x, 8).trials(), Trial::Status::ok, &Trial::status) == 3);
  CHECK(k.prepare(y, x.data() + 1, 8).config() == Config{{"V", "float"}});
  k(y, x.data() + 2, 8);
  CHECK_RESULT(y.to_vector()[7] == 9);
}

TEST_CASE_FIXTURE(Fixture, "a view as a template parameter deduces it") {
  const Kernel k =
      load("template <class T> struct alignas(2 * sizeof(T)) Two { T a, b; };\n" + one_thread + R"(
    #pragma hone view y as T
    template <class T>
    __global__ void k(Two<T>* y) { y->b = y->a / 2; })");
  Buffer<int> integers = filled(2, 5);
  Buffer<double> doubles = filled(2, 5.0);
  k(integers);
  k(doubles);
  CHECK_RESULT(integers.to_vector()[1] == 2);
  CHECK_RESULT(doubles.to_vector()[1] == 2.5);
  CHECK(engine.stats().compiles == 2);
}

}  // namespace
}  // namespace hone::testing
