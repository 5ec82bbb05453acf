// `global`, and the `param`s that mostly feed it. tests/gpu has it in graphs.
#include <map>
#include <thread>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

/// With TAPS = 2 it leaves out a tap, which no trial on a filter of zeros would notice.
const std::string convolution = R"(
namespace filters {
static __constant__ float taps[4];
#pragma hone tune TAPS = 4, 2, 3
#pragma hone param filter
#pragma hone global taps = filter
#pragma hone grid y.size
#pragma hone block 1
template <int TAPS>
__global__ void k(float* y, const float* x) {
  float sum = 0;
  for (int i = 0; i < TAPS; ++i) sum += taps[i] * x[blockIdx.x + i];
  y[blockIdx.x] = sum;
}
})";

TEST_CASE_FIXTURE(Fixture, "a global is filled in trials, and for whichever config runs") {
  const Kernel k = load(convolution);
  Buffer<float> y = filled(2, 0.0F);
  const Buffer<float> x = counting<float>(5);
  const Buffer<float> three(device(), std::vector{1.0F, 10.0F, 100.0F});
  k(y, x, three);
  CHECK_RESULT(y.to_vector() == std::vector{210.0F, 321.0F});
  const Plan plan = k.prepare(y, x, three);
  REQUIRE(plan.trials().size() == 3);
  CHECK_RESULT(plan.trials()[1].status == Trial::Status::ok);
  CHECK_RESULT(plan.trials()[2].status == Trial::Status::wrong_result);
  CHECK_RESULT(plan.trials()[2].config == Config{{"TAPS", 2}});

  const Kernel whole = k.with(Config{{"TAPS", 4}});
  whole(y, x, filled(4, 1.0F));
  CHECK_RESULT(y.to_vector() == std::vector{6.0F, 10.0F});
  // What an argument leaves of the variable is zero, not what the last launch put there.
  whole(y, x, filled(2, 2.0F));
  CHECK_RESULT(y.to_vector() == std::vector{2.0F, 6.0F});
  whole(y, x, nullptr);
  CHECK_RESULT(y.to_vector() == std::vector{0.0F, 0.0F});

  const Engine warm(settings());
  warm.load(Source{"test.cu", convolution}, "k")(y, x, three);
  CHECK_RESULT(y.to_vector() == std::vector{210.0F, 321.0F});
  CHECK(warm.stats().compiles == 0);
}

TEST_CASE_FIXTURE(Fixture, "a global takes a number, a struct or a view, and a parameter's argument") {
  struct Pair {
    int first, second;
  };
  const Kernel k = load(R"(
    struct Pair { int first, second; };
    __device__ float scale = 7;
    __constant__ Pair pair;
    namespace deep { __constant__ int2 cells[2][2]; }
    __device__ short count;
    #pragma hone tune B = 1, 2
    #pragma hone grid 1
    #pragma hone block B
    #pragma hone param factor, both, table
    #pragma hone global scale = factor
    #pragma hone global pair = both
    #pragma hone global deep::cells = table
    #pragma hone view table as i32
    #pragma hone global count = n
    __global__ void k(float* y, long n) { *y = scale * (pair.second + deep::cells[1][0].y) + count + n; })");
  Buffer<float> y = filled(1, 0.0F);
  const Buffer<int> table = counting<int>(8);
  k(y, 100, 0.5, Pair{1, 3}, table);
  CHECK_RESULT(y.to_vector()[0] == 204);
  CHECK_ERROR(ArgumentError, k(y, 40000, 1, Pair{}, table), "global count = n", "does not fit i16");
  CHECK_ERROR(ArgumentError, k(y, 1, 1, 2, table), "global pair = both", "8-byte struct", "the integer 2");
}

TEST_CASE_FIXTURE(Fixture, "kernels that differ only in which variable is filled are kept apart") {
  const std::string source =
      "__constant__ int a, b;\n" + one_thread + "__global__ void k(int* y, int n) { *y = 10 * a + b; }";
  Buffer<int> y = filled(1, 0);
  load(source, {.directives = {"global a = n"}})(y, 3);
  CHECK_RESULT(y.to_vector()[0] == 30);
  load(source, {.directives = {"global b = n"}})(y, 4);
  CHECK_RESULT(y.to_vector()[0] == 4);
}

TEST_CASE_FIXTURE(Fixture, "what cannot fill a global is refused") {
  const Kernel k = load(convolution).with(TuneMode::off);
  Buffer<float> y = filled(2, 0.0F);
  const Buffer<float> x = counting<float>(8);
  k(y, x, filled(4, 1.0F));
  CHECK_ERROR(ArgumentError, k(y, x, filled(5, 1.0F)), "'filter'",
              "has 5 elements, and the variable holds 4");
  CHECK_ERROR(ArgumentError, k(y, x, filled(2, 1.0)), "takes a tensor of f32", "f64");
  CHECK_ERROR(ArgumentError, k(y, x, 1.0F), "takes a tensor of f32");
  CHECK_ERROR(ArgumentError, k(y, x, Tensor(x.data(), {2}, {2}, device())), "contiguous");
  CHECK_ERROR(ArgumentError, k(y, x, x.data()), "raw pointer", "extent");
  load(convolution, {.directives = {"extent filter = 2"}}).with(TuneMode::off)(y, x, x.data());
  CHECK_RESULT(y.to_vector() == std::vector{1.0F, 2.0F});

  const auto fill = [&](const std::string& variable) {
    load(variable + ";\n" + one_thread + "__global__ void k(float* y, int n) {}",
         {.directives = {"global c = n"}})(y, 1);
  };
  CHECK_ERROR(CompileError, fill("__constant__ const int c = 1"), "cannot fill a const variable");
  CHECK_ERROR(CompileError, fill("__constant__ int* c"), "cannot fill a pointer");
  CHECK_THROWS_AS(fill("__constant__ int other"), CompileError);
}

TEST_CASE_FIXTURE(Fixture, "threads and streams that launch with different globals each see their own") {
  const Kernel k = load("__device__ volatile int value;\n" + one_thread + R"(
    #pragma hone global value = own
    __global__ void k(int* counts, int own) {
      int misses = 0;
      for (int i = 0; i < 2000; ++i) misses += value != own;
      counts[misses != 0] += 1;
    })");
  constexpr int launches = 300;
  std::vector<std::vector<int>> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int own = 0; own < std::ssize(results); ++own) {
      threads.emplace_back([&, own] {
        Buffer<int> counts = filled(2, 0);
        const Stream stream = Stream::create(device());
        for (int i = 0; i < launches; ++i) k.on(stream)(counts, own);
        results[own] = counts.to_vector(stream);
      });
    }
  }
  for (const std::vector<int>& counts : results) CHECK_RESULT(counts == std::vector{launches, 0});
  CHECK(engine.stats().compiles == 1);
}

TEST_CASE_FIXTURE(Fixture, "a param is seen by directives and not by the kernel") {
  const Kernel k = load(R"(
    #pragma hone tune B = 1, 2
    #pragma hone param rows, like
    #pragma hone arg width = like.shape[1]
    #pragma hone grid rows
    #pragma hone block B
    __global__ void k(int width, int* y) { y[blockIdx.x] = width; })");
  Buffer<int> y = filled(4, 0);
  const Buffer<float> like = filled(6, 1.0F);
  k(y, 3, like.view({1, 6}));
  CHECK_RESULT(y.to_vector() == std::vector{6, 6, 6, 0});
  k(y, 0, like.view({2, 3}));
  CHECK(k.prepare(y, 2, like.view({1, 6})).grid().x == 2);
  CHECK(engine.stats().compiles <= 2);
  CHECK_ERROR(ArgumentError, k(y), "takes 3 arguments (y, rows, like)");
  CHECK_ERROR(ArgumentError, k(y, 1.5, like.view({1, 6})), "'rows' must be an integer");
}

}  // namespace
}  // namespace hone::testing
