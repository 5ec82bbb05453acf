// c = a b^T in each dtype, on whole tiles and on ragged sizes, and with a bias and an activation.
#include <numbers>

#include "../common/checking.h"

namespace {

using hone::bf16, hone::f16, hone::f8e4m3fn, hone::f8e5m2;

std::vector<double> product_in_float64(const std::vector<double>& a, const std::vector<double>& b,
                                       std::size_t k) {
  std::vector<double> c;
  for (std::size_t row = 0; row < a.size(); row += k) {
    for (std::size_t column = 0; column < b.size(); column += k) {
      double sum = 0;
      for (std::size_t i = 0; i < k; ++i) sum += a[row + i] * b[column + i];
      c.push_back(sum);
    }
  }
  return c;
}

/// `slack` is what the sums may be off by, before they are rounded to `Out`.
template <class Out, class T>
bool check(const hone::Kernel& matmul, int m, int n, int k, double slack = 5e-6,
           const std::string& note = "") {
  example::Array<T> a({m, k}, 1), b({n, k}, 1);
  example::Array<Out> c({m, n});
  return example::check(fmt::format("{} = {} {}^T{}", c.describe(), a.describe(), b.describe(), note),
                        product_in_float64(a.values(), b.values(), k), example::rounding<Out> + slack, matmul,
                        c, a.tensor(), b.tensor());
}

bool check_fused(const hone::Kernel& matmul, int m, int n, int k, const std::string& activation) {
  example::Array<bf16> a({m, k}, 1), b({n, k}, 1 / std::sqrt(k)), bias({n}, 1), c({m, n});
  std::vector<double> expected = product_in_float64(a.values(), b.values(), k);
  const std::vector<double> biases = bias.values();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double x = expected[i] + biases[i % n];
    const double gelu = x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    expected[i] = activation == "relu"   ? std::max(x, 0.0)
                  : activation == "gelu" ? gelu
                                         : x / (1 + std::exp(-x));
  }
  return example::check(
      fmt::format("{} = {}({} {}^T + bias)", c.describe(), activation, a.describe(), b.describe()), expected,
      example::rounding<bf16> + 5e-4, matmul.with("activation", activation), c, a.tensor(), b.tensor(),
      bias.tensor());
}

}  // namespace

int main() {
  return example::run([](const hone::Engine& engine) {
    const hone::Kernel matmul = engine.load(EXAMPLES_FOLDER "/matmul/matmul.cu", "matmul");
    // Tensor cores keep about 14 bits of each sum of fp8 products. The tuner compares fp8 results bit for
    // bit.
    constexpr double fp8_slack = 2e-3;
    std::vector verdicts{
        check<float, float>(matmul, 130, 67, 75), check<f16, f16>(matmul, 1, 203, 99),
        check<bf16, bf16>(matmul, 300, 264, 520), check<f8e4m3fn, f8e4m3fn>(matmul, 200, 272, 400, fp8_slack),
        check_fused(matmul, 70, 136, 64, "gelu"), check_fused(matmul, 3, 60, 2056, "silu")};
    if (example::best_device().is_cuda()) {
      verdicts.push_back(check_fused(matmul, 333, 520, 1096, "relu"));
      verdicts.push_back(check<bf16, bf16>(matmul, 2100, 4100, 72));
      verdicts.push_back(
          check<bf16, f8e5m2>(matmul.with("fast_fp8", true), 512, 512, 512, 4 * fp8_slack, ", fast_fp8"));
      verdicts.push_back(check<float, float>(matmul.with("tf32", true), 260, 132, 100, 4e-3, ", tf32"));
    }
    return verdicts;
  });
}
