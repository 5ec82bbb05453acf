// A small kernel's compile beside Clang's for the same work as plain C++ with no headers. Both compilers are
// warm. hone's time also covers the trip to its worker, the write to the cache and the link.
#include "bench/bench.h"
#include "bench/cpu/clang.h"

namespace hone::bench {
namespace {

/// Both define `work`, which runs blocks of 256 threads.
struct Sources {
  std::string name;
  std::string kernel;
  std::string plain;
};

const std::vector<Sources> all_sources{{"no barrier", R"(
__global__ void work(float* y, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2.0f * x[i] + y[i];
})",
                                        R"(
void work(float* y, const float* x, int n, int blocks, int threads) {
  for (int block = 0; block < blocks; ++block) {
    for (int t = 0; t < threads; ++t) {
      const int i = block * threads + t;
      if (i < n) y[i] = 2.0f * x[i] + y[i];
    }
  }
})"},
                                       {"barriers", R"(
__global__ void work(float* y, const float* x, int n) {
  __shared__ float partial[256];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = partial[0];
})",
                                        R"(
void work(float* y, const float* x, int n, int blocks, int threads) {
  for (int block = 0; block < blocks; ++block) {
    float partial[256];
    for (int t = 0; t < threads; ++t) {
      const int i = block * threads + t;
      partial[t] = i < n ? x[i] : 0.0f;
    }
    for (int s = threads / 2; s > 0; s >>= 1) {
      for (int t = 0; t < s; ++t) partial[t] += partial[t + s];
    }
    y[block] = partial[0];
  }
})"},
                                       {"shuffles", R"(
__global__ void work(float* y, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = i < n ? x[i] : 0.0f;
  for (int s = 16; s > 0; s >>= 1) sum += __shfl_down_sync(0xFFFFFFFF, sum, s);
  if (threadIdx.x % 32 == 0) y[i / 32] = sum;
})",
                                        R"(
void work(float* y, const float* x, int n, int blocks, int threads) {
  for (int block = 0; block < blocks; ++block) {
    for (int first = block * threads; first < (block + 1) * threads; first += 32) {
      float sums[32];
      for (int lane = 0; lane < 32; ++lane) sums[lane] = first + lane < n ? x[first + lane] : 0.0f;
      for (int s = 16; s > 0; s >>= 1) {
        for (int lane = 0; lane < s; ++lane) sums[lane] += sums[lane + s];
      }
      y[first / 32] = sums[0];
    }
  }
})"}};

void compare(const Engine& engine, const Sources& sources) {
  constexpr int n = 1024, rounds = 21;
  Buffer<float> y(Device::cpu(), n);
  const Buffer<float> x(Device::cpu(), n);
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < rounds; ++round) {
    const std::string novelty = fmt::format("\nconstexpr int round_number = {};\n", round);
    const Kernel kernel = engine.load(Source{"work.cu", sources.kernel + novelty}, "work").grid(4).block(256);
    const std::uint64_t compiles = engine.stats().compiles;
    ours.push_back(seconds_of([&] { kernel.prepare(y, x, int{n}); }));
    if (engine.stats().compiles != compiles + 1) throw std::runtime_error("a miss did not compile once");
    theirs.push_back(seconds_of([&] { compile_with_clang(sources.plain + novelty); }));
  }
  report(sources.name, 1e3 * median(ours), "Clang -O3, no headers", 1e3 * median(theirs), "ms");
}

}  // namespace
}  // namespace hone::bench

int main() try {
  using namespace hone::bench;
  const ScratchFolder cache("cpu-compile");
  setenv("HONE_CACHE_DIR", cache.path.c_str(), 1);
  const hone::Engine engine;
  for (const Sources& sources : all_sources) compare(engine, sources);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
