// Atomics that the lanes of a gang make to one address.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels.h"

namespace hone::testing {
namespace {

/// Threads that run one by one go in the order of the lanes. So in one block, both must find the same.
template <class T>
void compare_with_threads(const std::string& type, std::initializer_list<const char*> names,
                          const std::vector<T>& terms) {
  constexpr unsigned threads = 96, row = threads + 4;
  std::string text = fmt::format(R"(using T = {};
    __global__ void kernel(T* out, const T* terms, const int* is_on) {{
      __shared__ T near[{}];
      const int t = threadIdx.x;)",
                                 type, names.size());
  for (unsigned i = 0; const char* name : names) {
    text += fmt::format(R"(
      if (t == 0) near[{1}] = out[{2} + 3];
      __syncthreads();
      {0}(out + {2}, terms[t]);
      if (is_on[t]) {0}(out + {2} + 1, terms[t]);
      if (is_on[t]) out[t] = {0}(out + {2} + 2, terms[t]);
      if (!is_on[t]) out[t] = {0}(near + {1}, terms[t]);
      __syncthreads();
      if (t == 0) out[{2} + 3] = near[{1}];
      out += {3};)",
                        name, i++, threads, row);
  }
  CompileRequest request = make_request(text + "}");
  const Kernel gangs(request);
  REQUIRE(gangs.has_gangs());
  request.flags = {"-G"};
  const Kernel alone(request);
  for (const int period : {1, 2, 7, 50}) {
    CAPTURE(type);
    CAPTURE(period);
    std::vector<int> is_on(threads);
    for (int t = period - 1; t < int{threads}; t += period) is_on[t] = 1;
    std::vector<T> got(names.size() * row, terms[threads]), right = got;
    gangs(linear(1, threads), got.data(), terms.data(), is_on.data());
    alone(linear(1, threads), right.data(), terms.data(), is_on.data());
    CHECK(got == right);
  }
}

template <class T>
std::vector<T> random_terms() {
  std::mt19937_64 random(sizeof(T));
  std::vector<T> terms(97);
  for (T& term : terms) {
    if constexpr (std::is_integral_v<T>) {
      // Few bits are set or few are clear, so that neither `and` nor `or` soon has all its effect.
      term = static_cast<T>(T{1} << random() % (8 * sizeof(T)));
      if (random() % 8 == 0) term = ~term;
    } else {
      term = std::ldexp(static_cast<T>(random() % 2001) / 7 - 140, static_cast<int>(random() % 20));
    }
  }
  return terms;
}

TEST_CASE("lanes that update one integer each find what the lanes before them left") {
  const auto narrow = {"atomicAdd", "atomicSub", "atomicMin", "atomicMax",
                       "atomicAnd", "atomicOr",  "atomicXor"};
  compare_with_threads("unsigned", narrow, random_terms<std::uint32_t>());
  compare_with_threads("int", {"atomicMin", "atomicMax"}, random_terms<std::uint32_t>());
  compare_with_threads("long long", {"atomicMin", "atomicMax"}, random_terms<std::uint64_t>());
  compare_with_threads("unsigned long long", {"atomicAdd", "atomicMin"}, random_terms<std::uint64_t>());
}

TEST_CASE("lanes that add to one float round after each term") {
  compare_with_threads("float", {"atomicAdd"}, random_terms<float>());
  compare_with_threads("double", {"atomicAdd"}, random_terms<double>());

  const Kernel kernel(R"(__global__ void kernel(float* sum, const float* terms) {
      atomicAdd(sum, terms[threadIdx.x]);
    })");
  REQUIRE(kernel.has_gangs());
  const std::vector<float> ones(64, 1);
  float sum = 0x1p24F - 100;
  kernel(linear(4, 64), &sum, ones.data());
  CHECK(sum == 0x1p24F);
}

bool puts_off_updates(const Kernel& kernel) { return contains(kernel.artifact.code, "hone.apply_pending"); }

/// Each block has its own results, at `out`, which is also `same`. Returns whether gangs put updates off.
template <class T>
bool compare_last_updates(const std::string& type, const std::string& body, const std::vector<T>& terms) {
  CompileRequest request = make_request(fmt::format(R"(using T = {};
    __global__ void kernel(T* out, T* same, const T* terms, int period) {{
      const int t = threadIdx.x;
      const T term = terms[t % 97];
      out += 4 * blockIdx.x, same += 4 * blockIdx.x;
      {}
    }})",
                                                    type, body));
  const Kernel gangs(request);
  REQUIRE(gangs.has_gangs());
  request.flags = {"-G"};
  const Kernel alone(request);
  for (const int period : {1, 3, 32, 200}) {
    std::vector<T> got(64, terms[96]), right = got;
    gangs(linear(16, 512), got.data(), got.data(), terms.data(), period);
    alone(linear(16, 512), right.data(), right.data(), terms.data(), period);
    CHECK_MESSAGE((got == right), type, " with a period of ", period, ": ", body);
  }
  return puts_off_updates(gangs);
}

TEST_CASE("the last updates of threads are made late, to the same effect") {
  for (const char* body :
       {"atomicAdd(out, term);", "if (t % period == 0) atomicAdd(out, term), atomicAdd(out + 1, term * 2);",
        "const T next = __shfl_down_sync(~0U, term, 1); if (t % 32 == 0) atomicAdd(out, next);"}) {
    CAPTURE(std::string(body));
    CHECK(compare_last_updates("float", body, random_terms<float>()));
    CHECK(compare_last_updates("double", body, random_terms<double>()));
    CHECK(compare_last_updates("unsigned", body, random_terms<std::uint32_t>()));
  }
  CHECK(compare_last_updates("unsigned",
                             "atomicSub(out, term), atomicMax(out + 1, term), atomicXor(out + 2, term * t);"
                             "if (t % period == 0) atomicAnd(out + 3, ~(1U << t / 32));",
                             random_terms<std::uint32_t>()));
}

TEST_CASE("a loop over the grid makes its queued updates before the next round") {
  const Kernel kernel(R"(__global__ void kernel(int* counts, int* seen, const int* x, int n) {
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        if (i % 256 == 0) seen[i / 256] = counts[blockIdx.x];
        if (x[i] > 0) atomicAdd(counts + blockIdx.x, x[i]);
      }
    })");
  REQUIRE(puts_off_updates(kernel));
  constexpr int blocks = 8, rounds = 3;
  std::vector<int> counts(blocks), seen(std::size_t{blocks} * rounds), x(seen.size() * 256);
  for (std::size_t i = 0; i < x.size(); i += 256) x[i] = 1;
  kernel(linear(blocks, 256), counts.data(), seen.data(), x.data(), blocks * rounds * 256);
  CHECK(counts == std::vector(blocks, rounds));
  for (int i = 0; i < blocks * rounds; ++i) CHECK(seen[i] == i / blocks);
}

TEST_CASE("a thread's last updates of one address keep their order") {
  for (const char* body :
       {"atomicAdd(out, t == period ? ~term : 0); atomicXor(same, t == period ? 0x5555 : 0);",
        // The gang breaks up between them.
        "atomicAdd(out, t == 40 ? ~term : 0); atomicXor(same, (t / period + 0x5555) * (t == 40));",
        // Only the branch tells that the lanes' addresses differ.
        "if (t != period) return; atomicAdd(out, ~term); T* to = same;"
        "if (term == 77) atomicOr(out + 2, term), to = same + 1; atomicXor(to, 0x5555);"}) {
    CAPTURE(std::string(body));
    CHECK(compare_last_updates("unsigned", body, random_terms<std::uint32_t>()));
  }
}

TEST_CASE("an update is made at once if its thread may look for it, or vouch for it") {
  for (const char* body :
       {"if (t == period) atomicAdd(out, term), out[1] = same[0];", "atomicAdd(out, term); __threadfence();",
        "if (t == 0) atomicAdd(out, term); __syncwarp(); if (t == 1) out[1] = same[0];",
        R"(for (int i = t; i < 1024 + period; i += blockDim.x) {
             if (i == 600) out[1] = same[0];
             if (i < 97) atomicAdd(out, terms[i]);
           })",
        "__shared__ T near; atomicAdd(period == 3 ? &near : out, term);"}) {
    CAPTURE(std::string(body));
    CHECK_FALSE(compare_last_updates("unsigned", body, random_terms<std::uint32_t>()));
  }
}

TEST_CASE("a flag in shared memory vouches for the update before it") {
  const Kernel kernel(R"(__global__ void kernel(int* count, int* seen) {
      __shared__ int flag;
      if (threadIdx.x == 0) flag = 0;
      __syncthreads();
      if (threadIdx.x < 32) {
        atomicAdd(count, 1), __atomic_fetch_add(&flag, 1, __ATOMIC_RELEASE);
      } else {
        while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) < 32) {}
        seen[threadIdx.x - 32] = *count;
      }
    })");
  REQUIRE(kernel.has_gangs());
  int count = 0;
  std::vector<int> seen(32);
  kernel(linear(1, 64), &count, seen.data());
  CHECK(seen == std::vector(32, 32));
}

TEST_CASE("a spin behind a function pointer finds the updates of earlier threads") {
  const Kernel kernel(R"(
    __device__ int look(int* count) { return atomicAdd(count, 0); }
    __device__ int guess(int*) { return 99; }
    __device__ int (*ways[2])(int*) = {guess, look};
    __global__ void kernel(int* count, int* seen, int way) {
      if (threadIdx.x < 32) atomicAdd(count, 1);
      else for (int tries = 0; tries < 100 && seen[threadIdx.x - 32] < 32; ++tries) seen[threadIdx.x - 32] = ways[way](count);
    })");
  REQUIRE(kernel.has_gangs());
  int count = 0;
  std::vector<int> seen(32);
  kernel(linear(1, 64), &count, seen.data(), 1);
  CHECK(seen == std::vector(32, 32));
}

TEST_CASE("threads that wait find the last updates of those that have returned") {
  const Kernel kernel(R"(__global__ void kernel(int* counts, int* seen) {
      if (threadIdx.x >= 32) {
        atomicAdd(counts + 1 + blockIdx.x, 1), atomicAdd(counts, 1);
        return;
      }
      __syncthreads();
      seen[32 * blockIdx.x + threadIdx.x] = counts[1 + blockIdx.x];
      if (blockIdx.x == 0) while (*(volatile int*)counts != gridDim.x * (blockDim.x - 32)) {}
    })");
  REQUIRE(puts_off_updates(kernel));
  std::vector<int> counts(9), seen(256);
  kernel(linear(8, 128), counts.data(), seen.data());
  CHECK(seen == std::vector(256, 96));
}

TEST_CASE("gangs on several cores lose no update, and take no slot twice") {
  const Kernel kernel(R"(__global__ void kernel(int* kept, int* words, float* sum, float* seen, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      if (i % 3 == 0) kept[atomicAdd(words, 1)] = i;
      atomicMax(words + 1, i), atomicMin(words + 2, -i);
      seen[i] = atomicAdd(sum, 1.0f);
    })");
  REQUIRE(kernel.has_gangs());
  constexpr int n = 99'999;
  std::vector<int> kept(n / 3), words(3), thirds(n / 3);
  std::vector<float> seen(n), counts(n);
  float sum = 0;
  kernel(linear(n / 128 + 1, 128), kept.data(), words.data(), &sum, seen.data(), n);
  CHECK(words == std::vector{n / 3, n - 1, 1 - n});
  CHECK(sum == n);
  for (int i = 0; i < n / 3; ++i) thirds[i] = 3 * i;
  std::iota(counts.begin(), counts.end(), 0.0F);
  std::ranges::sort(kept);
  std::ranges::sort(seen);
  CHECK((kept == thirds));
  CHECK((seen == counts));
}

}  // namespace
}  // namespace hone::testing
