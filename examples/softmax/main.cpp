// Softmax along rows, from a few elements wide to so wide that a cluster shares each.
#include <span>

#include "../common/checking.h"

namespace {

std::vector<double> softmax_in_float64(std::vector<double> values, std::size_t n) {
  for (std::size_t first = 0; first < values.size(); first += n) {
    const std::span row(&values[first], n);
    const double top = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) sum += value = std::exp(value - top);
    for (double& value : row) value /= sum;
  }
  return values;
}

template <class T>
bool check(const hone::Kernel& softmax, int rows, int n) {
  example::Array<T> x({rows, n}, 3), y({rows, n});
  return example::check("softmax " + x.describe(), softmax_in_float64(x.values(), n),
                        example::rounding<T> + 2e-6, softmax, y, x.tensor());
}

}  // namespace

int main() {
  return example::run([](const hone::Engine& engine) {
    const hone::Kernel softmax = engine.load(EXAMPLES_FOLDER "/softmax/softmax.cu", "softmax");
    return std::vector{check<float>(softmax, 37, 1),          check<float>(softmax, 101, 203),
                       check<hone::f16>(softmax, 33, 1000),   check<hone::bf16>(softmax, 64, 4096),
                       check<hone::bf16>(softmax, 5, 131072), check<float>(softmax, 3, 100003)};
  });
}
