// RMSNorm along rows, from a few elements wide to so wide that a cluster shares each.
#include <span>

#include "../common/checking.h"

namespace {

constexpr double epsilon = 1e-6;

std::vector<double> rmsnorm_in_float64(std::vector<double> values, const std::vector<double>& weights) {
  const std::size_t n = weights.size();
  for (std::size_t first = 0; first < values.size(); first += n) {
    const std::span row(&values[first], n);
    double squares = 0;
    for (const double value : row) squares += value * value;
    const double scale = 1 / std::sqrt(squares / static_cast<double>(n) + epsilon);
    for (std::size_t i = 0; i < n; ++i) row[i] *= scale * weights[i];
  }
  return values;
}

template <class T>
bool check(const hone::Kernel& rmsnorm, int rows, int n) {
  example::Array<T> x({rows, n}, 3), weights({n}, 1), y({rows, n});
  return example::check("rmsnorm " + x.describe(), rmsnorm_in_float64(x.values(), weights.values()),
                        example::rounding<T> + 2e-6, rmsnorm, y, x.tensor(), weights.tensor(), epsilon);
}

}  // namespace

int main() {
  return example::run([](const hone::Engine& engine) {
    const hone::Kernel rmsnorm = engine.load(EXAMPLES_FOLDER "/rmsnorm/rmsnorm.cu", "rmsnorm");
    return std::vector{check<float>(rmsnorm, 101, 203), check<hone::f16>(rmsnorm, 33, 1000),
                       check<hone::bf16>(rmsnorm, 64, 4096), check<hone::bf16>(rmsnorm, 5, 131072),
                       check<float>(rmsnorm, 3, 100003)};
  });
}
