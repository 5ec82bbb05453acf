#include "random_kernels.h"

#include <fmt/format.h>

#include <random>
#include <vector>

// The formatter breaks the long statements into adjacent literals.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
namespace hone::testing {
namespace {

class Author {
 public:
  explicit Author(std::uint32_t seed)
      : random_(seed), has_barriers_(seed % 3 != 0), has_warps_(seed % 3 == 2) {}

  std::string kernel() {
    const std::string body = statements(8, {});
    return fmt::format(
        R"(
      __device__ __noinline__ unsigned called(unsigned x) {{ return x * 3 + (x >> 7); }}
      __global__ void kernel(unsigned* out, const unsigned* in, unsigned* sums, int n, unsigned edge) {{
        const int t = {0}, size = blockDim.x * blockDim.y * blockDim.z;
        const int x = threadIdx.x, y = threadIdx.y, block = blockIdx.x, i = block * size + t, all = gridDim.x * size;
        __shared__ unsigned words[256], bins[8];
        __shared__ unsigned short halves[256];
        unsigned a = in[i], b = t, c = n, d = i + edge, e = 1;
        unsigned long long w = edge;
        {1}
        {2}
        out[i] = a; out[all + i] = b; out[2 * all + i] = c; out[3 * all + i] = d; out[4 * all + i] = e;
        out[5 * all + i] = w ^ w >> 32;
      }})",
        "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x",
        has_barriers_ ? "words[t] = halves[t] = t; if (t < 8) bins[t] = 0; __syncthreads();" : "", body);
  }

 private:
  struct Scope {
    int depth = 0;
    /// Whether all the block's threads that have not returned come here together.
    bool is_converged = true;
    /// Whether the innermost loop may be left early.
    bool may_break = false;
    std::vector<std::string> counters;
  };

  unsigned below(unsigned limit) { return random_() % limit; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  /// Replaces each of these capitals in `pattern` with a random text of its kind, from left to right.
  std::string fill(std::string_view pattern, const Scope& scope, int depth = 2) {
    std::string text;
    for (const char code : pattern) {
      switch (code) {
        case 'V': text += pick({"a", "b", "c", "d", "e"}); break;
        case 'K':
          text += pick({"1", "2", "3", "4", "5", "7", "8", "16", "31", "32", "33", "64", "100"});
          break;
        case 'H': text += std::to_string(below(7)); break;
        case 'R': text += pick({"<", "<", "<=", ">", ">=", "==", "!="}); break;
        case 'U': text += fill(pick({"n", "K", "(n / 2 + 1)", "(block + K)", "size"}), scope); break;
        case 'I': text += index(scope); break;
        case 'E': text += expression(scope, depth - 1); break;
        case 'C': text += condition(scope, depth - 1); break;
        default: text += code;
      }
    }
    return text;
  }

  /// Below `random_inputs`, and mostly linear in the thread.
  std::string index(const Scope& scope) {
    if (!scope.counters.empty() && below(3) == 0)
      return fill(pick({"(t + ", "(i + ", "(K * ", "("}), scope) + pick(scope.counters) + " % 32)";
    return fill(
        pick({"t", "i", "i", "(i + K)", "(t + U)", "(2 * i + H)", "(2047 - i)", "(t & 31)", "(t >> H)",
              "(t ^ K)", "(i % U)", "(i / U)", "x", "y", "(i & ~K)", "(t | K)", "min(i, n)"}),
        scope);
  }

  std::string expression(const Scope& scope, int depth) {
    if (depth < 0) return fill(pick({"V", "V", "unsigned(I)", "unsigned(U)", "in[I]"}), scope);
    return fill(pick({"(E + E)",
                      "(E - E)",
                      "(E * K)",
                      "(E ^ E)",
                      "(E >> H)",
                      "(E << H)",
                      "(C ? E : E)",
                      "(E / (E | 1))",
                      "(E % U)",
                      "in[E % 4096]",
                      "(in + i)[V > in[i]]",
                      "(E << V % 40)",
                      "unsigned(int(E) / int(E % 9 + 2))",
                      "unsigned(__popc(E))",
                      "called(E)",
                      "unsigned((long long)int(I + edge) >> 20)",
                      "unsigned((unsigned long long)(edge - I) * 5 >> 20)",
                      "((I + edge) / U)",
                      "unsigned(int(I + edge) % U)",
                      "((I * 4 + edge) >> 2)",
                      "((I + edge) & 0xffff)",
                      "unsigned(short(I + edge))",
                      "unsigned(float(E % 999) * 0.5f)",
                      "unsigned(w >> K % 60)",
                      "V",
                      "V"}),
                scope, depth);
  }

  std::string condition(const Scope& scope, int depth) {
    if (depth >= 0 && below(3) == 0) return fill(pick({"(C && C)", "(C || C)", "!C"}), scope, depth);
    return fill(pick({"(I R U)", "(I R U)", "(U R I)", "(I + edge R unsigned(U) + edge)",
                      "(int(I + edge) R U)", "((V & K) != 0)", "(V % 5 R V % 5)", "(n R K)"}),
                scope, depth);
  }

  std::string statements(unsigned most, const Scope& scope) {
    std::string text;
    for (unsigned count = (most + 1) / 2 + below(most / 2 + 1); count > 0; --count)
      text += statement(scope) + "\n";
    return text;
  }

  std::string loop(const Scope& scope) {
    Scope inner = scope;
    const std::string counter = fmt::format("k{}", ++inner.depth);
    inner.counters.push_back(counter);
    inner.is_converged = scope.is_converged && below(2) == 0;
    inner.may_break = !inner.is_converged;
    const std::vector<std::string> common{"0; @ < n % 5; ++@", "0; @ < 3; ++@"},
        own{"t; @ < 70; @ += size", "0; @ < I % 6; ++@", "0; @ < int(in[I] % 4); ++@",
            "i; @ < 3 * n; @ += gridDim.x * size"};
    std::string head;
    for (const char code : fill(pick(inner.is_converged || below(4) == 0 ? common : own), scope))
      head += code == '@' ? counter : std::string(1, code);
    const std::string body = statements(3, inner);
    if (below(4) != 0) return fmt::format("for (int {} = {}) {{\n{}}}", counter, head, body);
    // With no test ahead of it, the loop is the only way to what follows.
    const std::size_t test = head.find(';'), step = head.rfind(';');
    return fmt::format("{{ int {} = {}; do {{\n{}}} while ({}, {}); }}", counter, head.substr(0, test), body,
                       head.substr(step + 1), head.substr(test + 1, step - test - 1));
  }

  std::string branch(const Scope& scope) {
    Scope inner = scope;
    ++inner.depth;
    inner.is_converged = scope.is_converged && below(4) == 0;
    std::string text = fill(inner.is_converged ? "if (n R K)" : "if (C)", scope) + " {\n";
    text += statements(3, inner) + "}";
    return below(3) == 0 ? text + " else {\n" + statements(2, inner) + "}" : text;
  }

  std::string cooperation(const Scope& scope) {
    if (has_warps_ && below(2) == 0) {
      return fill(pick({"V += __shfl_down_sync(~0u, V, H);", "V ^= __shfl_up_sync(~0u, V, K, 8);",
                        "V = __shfl_xor_sync(~0u, V, K);", "V += __shfl_sync(~0u, V, E, 16);",
                        "w += __shfl_sync(~0u, w, U);", "V += __ballot_sync(~0u, C);",
                        "V += __reduce_max_sync(~0u, V);", "V ^= __match_any_sync(~0u, V % 3);",
                        "if (t < 32) V += __reduce_add_sync(~0u, V);",
                        "{ const bool p = C; const unsigned m = __ballot_sync(~0u, p); if (p) V += "
                        "__reduce_xor_sync(m, V); }"}),
                  scope);
    }
    return fill(
        pick({"if (C) words[t] = E; __syncthreads(); V += words[I % size]; __syncthreads();",
              "if (t >= K) halves[t] += V; __syncthreads(); if (t + 3 < size) V += halves[t + 3]; "
              "__syncthreads();",
              "{ const int s = U % 16 + 1; if (t < s && t + s < size) words[t] += words[t + s]; "
              "__syncthreads(); V ^= words[t]; __syncthreads(); }",
              "if (C) atomicAdd(&bins[E % 8], V); __syncthreads(); V += bins[t % 8]; __syncthreads();",
              "V += __syncthreads_count(C);"}),
        scope);
  }

  std::string statement(const Scope& scope) {
    const unsigned kind = below(16);
    if (kind < 3 && scope.depth < 3) return branch(scope);
    if (kind < 5 && scope.depth < 3) return loop(scope);
    if (kind < 9 && scope.is_converged && has_barriers_) return cooperation(scope);
    if (kind == 9 && scope.may_break) return fill(pick({"if (C) break;", "if (C) continue;"}), scope);
    if (kind == 10 && below(3) == 0)
      return fill("if (C && V % 4 == 0 || i >= n + K) { out[i] = V; return; }", scope);
    return fill(
        pick({"V = E;", "{ const uint4 r = ((const uint4*)in)[I % 4 + t]; V += r.x; V ^= r.z * r.w; }",
              "V += in[2 * i] * in[2 * i + 1];", "((uint2*)(out + 12 * all))[i] = {V, E};",
              "((uint4*)(out + 16 * all))[i] = ((const uint4*)in)[i + H];",
              "((unsigned short*)(out + 14 * all))[i] += V;",
              "out[15 * all + min(i, all - 1)] ^= in[max(i - K, 0)];", "V += E;", "V += E;",
              "w = w * 31 + E;", "out[(6 + H % 3) * all + i] += E;", "out[9 * all + 3 * i + H % 3] ^= V;",
              "for (int f = 0; f < 3; ++f) out[9 * all + 3 * i + f] = V + f;", "atomicAdd(&sums[H], E);",
              "atomicMax(&sums[8 + E % 8], V);",
              "{ unsigned own[5] = {V, V}; own[E % 5] = V; V += own[I % 5]; }",
              "if (i >= 1 && i < n) V += in[i - 1u];"}),
        scope);
  }

  std::mt19937 random_;
  bool has_barriers_, has_warps_;
};

}  // namespace

std::string random_kernel(std::uint32_t seed) { return Author(seed).kernel(); }

}  // namespace hone::testing
// NOLINTEND(bugprone-suspicious-missing-comma)
