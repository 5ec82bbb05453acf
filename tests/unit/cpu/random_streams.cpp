// Kernels that gangs run by rounds, and on whole records; and their near misses, which they must not.
#include <fmt/format.h>

#include <array>
#include <random>
#include <vector>

#include "random_kernels.h"

// The formatter breaks the long statements into adjacent literals.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
namespace hone::testing {
namespace {

constexpr const char* helpers = R"(
  #include <cuda_bf16.h>
  #include <cuda_fp16.h>
  using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
  template <class T, int N> struct alignas(N == 3 ? sizeof(T) : sizeof(T) * N) Pack { T v[N]; };
  template <class T, int N, class Word> __device__ Pack<T, N> get(const void* array, long long j) {
    if constexpr (sizeof(Word) <= sizeof(T) || sizeof(T) * N % sizeof(Word) != 0) return ((const Pack<T, N>*)array)[j];
    constexpr int in_word = sizeof(Word) > sizeof(T) ? sizeof(Word) / sizeof(T) : 1;
    Pack<T, N> p;
    for (int f = 0; f < N; ++f) p.v[f] = ((const Word*)array)[j * (N / in_word) + f / in_word] >> f % in_word * sizeof(T) * 8;
    return p;
  }
  template <class T, int N, class Word> __device__ void put(void* array, long long j, const Pack<T, N>& p) {
    if constexpr (sizeof(Word) <= sizeof(T) || sizeof(T) * N % sizeof(Word) != 0) { ((Pack<T, N>*)array)[j] = p; return; }
    constexpr int in_word = sizeof(Word) > sizeof(T) ? sizeof(Word) / sizeof(T) : 1;
    for (int f = 0; f < N / in_word; ++f) {
      Word word = 0;
      for (int g = 0; g < in_word; ++g) word |= Word(p.v[f * in_word + g]) << g * sizeof(T) * 8;
      ((Word*)array)[j * (N / in_word) + f] = word;
    }
  })";

class Author {
 public:
  explicit Author(std::uint32_t seed) : random_(seed) {}

  std::string kernel() {
    const std::string restricted = pick({"", "__restrict__", "__restrict__"});
    const std::string before = pick({"", "", "", "", "s += in[block];", "s += in[block];",
                                     "if (x % 5 == 3) return;", "if (i >= 2 * n) return;", "s += trace++;",
                                     "s += trace;", "if (x == n % 40) { trace += 9; return; }"});
    const std::string rounds = loop();
    const std::string after = pick({"", "trace = trace * 3 + 1;", "if (i < n % 7) trace += s;",
                                    "for (int k = 0; k < x % 3; ++k) trace = trace * 5 + k;",
                                    "for (int k = i; k < 2 * n; k += all) trace = trace * 5 + k;"});
    return fmt::format(R"({}
      __global__ void kernel(u32* out, const u32* {} in, u32*, int n, u32 edge) {{
        const int x = threadIdx.x, size = blockDim.x, block = blockIdx.x, i = block * size + x, all = gridDim.x * size;
        u32& trace = out[16 * all + i];
        u32 s = n, kept[3] = {{}};
        {}
        {}
        {}
      }})",
                       helpers, restricted, before, rounds, after);
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  /// It gives each thread its own values of `j`, all below `4 * all`.
  std::string loop() {
    const std::string type = pick({"int", "int", "u32", "long long", "u64"}),
                      count = pick({"2", "3", "4", "n % 5"});
    const std::string head = pick(
        {"for (T j = i; j < 3 * n; j += all) {", "for (T j = i; 3 * n > j; j += gridDim.x * blockDim.x) {",
         "if (const T j = i; j < n) for (int once = 0; once < 1; ++once) {",
         "for (T k = x; k < min(n, 4 * size); k += blockDim.x) { const T j = block * 4 * size + k;",
         "for (T k = x; k < min(n, (block + 2) * size - 5); k += size) { const T j = block * 4 * size + k;",
         "for (T k = 0; k < I; ++k) { const T j = (block * 4 + k) * size + x;",
         "for (T k = 0, j = block * 4 * size + x; k < I; ++k, j += blockDim.x) {",
         "if (size >= 64 && x < 64) for (int k = 0; k < I; ++k) { const T j = block * 256 + x + k * 64;"});
    std::string text;
    for (const char code : head) text += code == 'T' ? type : code == 'I' ? count : std::string(1, code);
    text += pick({"", "", "", "if (j >= 2 * n) continue;", "if (j >= 2 * n) break;",
                  "if (j >= 2 * n) return;", "if (u32(j) + edge >= edge + n) break;",
                  "if (u32(j) + edge >= -8u) break;", "if (int(u32(j) + edge) >= 0x7FFFFFF0) break;",
                  "if (j == n) break;", "if (j > 9999) __trap();"});
    text += pick({"", "", "", "", "", "", "{ u32 own[3] = {s, 2}; own[j % 3] += 1; trace += own[x % 3]; }",
                  "trace += kept[j % 3]++;"});
    text += below(3) == 0 ? items() : body();
    return text + (below(8) == 0 ? "if (in[j] % 64 == 0) break;" : "") + "trace = trace * 7 + j; }";
  }

  std::string body() {
    const unsigned count = std::array{1, 2, 2, 3, 4, 4, 8, 8, 16}[below(9)];
    const auto element = [&] {
      return count == 16 ? "u8" : count == 8 ? pick({"u8", "u16", "u16"}) : pick({"u8", "u16", "u32"});
    };
    const auto word = [&] { return pick({"u8", "u8", "u16", "u32", "u64"}); };
    const std::string from = element(), to = element(), words[] = {word(), word(), word()};
    const std::string other = below(2) == 0 ? "f" : pick({"(f ^ 1) % N", "N - 1 - f", "0", "f / 2"});
    return fmt::format(R"(
        constexpr int N = {0};
        const auto p = get<{1}, N, {3}>(in, j);
        auto q = get<{2}, N, {4}>(out, j);
        #pragma unroll
        for (int f = 0; f < N; ++f) {{ const u32 u = p.v[f], v = q.v[f], w = p.v[{6}]; q.v[f] = {7}; }}
        put<{2}, N, {5}>(out, j, q);)",
                       count, from, to, words[0], words[1], words[2], other,
                       expression(static_cast<int>(below(3))));
  }

  /// The same, item by item. A thread reads only its own items of `out`.
  std::string items() {
    const std::string type = pick({"u8", "u16", "u32"}), index = pick({"int", "int", "u32", "u64"});
    const std::string count = type == "u32" ? pick({"2", "3", "4"}) : pick({"2", "4", "8"});
    const std::string source =
        pick({"(const T*)in", "(const T*)in + n % 3", "(const T*)(n % 2 ? in : out)", "y"});
    const std::string place = pick({"e", "e", "e", "e", "first", "first + N - 1", "first + N - 1 - f"});
    const std::string test =
        pick({"", "if (e < end)", "if (e < end)", "if (end - 1 >= e)", "if (e >= end) break;",
              "if (e >= end) return;", "if (e < end && e % 7 != 0)", "if (u32(e) + edge < u32(end) + edge)",
              "if (e > end)"});
    const std::string rest =
        pick({"", "", "", "", "s += u;", "s += z[e];", "y[e] += z[e];", "if (u % 16 == 0) break;"});
    return fmt::format(R"(
        using T = {};
        constexpr int N = {};
        T* y = (T*)out;
        const T* z = {};
        const {} first = j * N, end = 2 * n * N - n % 5;
        for (int f = 0; f < N; ++f) {{
          const auto e = first + f;
          {} {{ const u32 u = z[e], v = y[e], w = z[{}]; y[e] = {}; {} }}
        }})",
                       type, count, source, index, test, place, expression(static_cast<int>(below(2))), rest);
  }

  std::string expression(int depth) {
    if (depth < 0) return pick({"u", "u", "u", "u", "v", "v", "w", "w", "s", "u32(f + 1)", "u32(j)"});
    std::string text;
    for (const char code :
         pick({"E", "(E + E)", "(E * E)", "(E ^ E)", "(E | E << 8)", "(E >> 8)", "(E << 16)", "(E & 0xFF00)",
               "(E >> 3)", "min(E, E)", "(E < E ? u : w)", "u32(abs(short(E)))", "u32(__clz(E))", "(E / 3)",
               "(f == 1 ? E : E)", "u32(float(E % 999) * 0.5f)",
               "u32(__half_as_ushort(__hadd(__ushort_as_half(E), __ushort_as_half(E))))",
               "u32(__bfloat16_as_ushort(__hmul(__ushort_as_bfloat16(E), __ushort_as_bfloat16(E))))"}))
      text += code == 'E' ? expression(depth - 1 - static_cast<int>(below(2))) : std::string(1, code);
    return text;
  }

  std::mt19937 random_;
};

}  // namespace

std::string random_stream(std::uint32_t seed) { return Author(seed).kernel(); }

}  // namespace hone::testing
// NOLINTEND(bugprone-suspicious-missing-comma)
