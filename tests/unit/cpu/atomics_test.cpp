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
