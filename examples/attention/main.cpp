// Attention in each dtype, with and without a causal mask, by exp2 and by exp, and with grouped queries.
#include "../common/checking.h"

namespace {

struct Sizes {
  int batch, heads, key_heads, queries, keys, dim;
};

/// Adds one query's result to `o`. `k` and `v` begin with its head's.
void attend(std::vector<double>& o, const double* q, const double* k, const double* v, std::size_t keys,
            std::size_t dim) {
  std::vector<double> weights(keys);
  for (std::size_t j = 0; j < keys; ++j) {
    for (std::size_t d = 0; d < dim; ++d) weights[j] += q[d] * k[j * dim + d];
  }
  const double top = std::ranges::max(weights);
  double sum = 0;
  for (double& weight : weights)
    sum += weight = std::exp((weight - top) / std::sqrt(static_cast<double>(dim)));
  const std::size_t first = o.size();
  o.resize(first + dim);
  for (std::size_t j = 0; j < keys; ++j) {
    for (std::size_t d = 0; d < dim; ++d) o[first + d] += weights[j] / sum * v[j * dim + d];
  }
}

template <class T>
bool check(const hone::Kernel& attention, Sizes sizes, bool causal, std::initializer_list<bool> exp2_choices,
           double spread = 1) {
  const auto [batch, heads, key_heads, queries, keys, dim] = sizes;
  example::Array<T> q({batch, heads, queries, dim}, spread), o({batch, heads, queries, dim});
  example::Array<T> k({batch, key_heads, keys, dim}, spread), v({batch, key_heads, keys, dim}, 1);
  const std::vector<double> qs = q.values(), ks = k.values(), vs = v.values();
  std::vector<double> expected;
  for (int row = 0; row < batch * heads * queries; ++row) {
    const std::ptrdiff_t head = std::ptrdiff_t{row / queries / (heads / key_heads)} * keys * dim;
    attend(expected, qs.data() + std::ptrdiff_t{row} * dim, ks.data() + head, vs.data() + head,
           causal ? std::min(keys, row % queries + 1) : keys, dim);
  }

  // Tensor cores take the weights in `T`, so they are rounded as well as the result.
  const double bound = 4 * example::rounding<T> + 1e-5;
  bool is_right = true;
  for (const bool use_exp2 : exp2_choices) {
    const std::string what = fmt::format("{}, {} x {} keys{}, {}", q.describe(), key_heads, keys,
                                         causal ? ", causal" : "", use_exp2 ? "exp2" : "exp");
    is_right &=
        example::check(what, expected, bound, attention.with("causal", causal).with("use_exp2", use_exp2), o,
                       q.tensor(), k.tensor(), v.tensor());
  }
  return is_right;
}

}  // namespace

int main() {
  return example::run([](const hone::Engine& engine) {
    const hone::Kernel attention = engine.load(EXAMPLES_FOLDER "/attention/attention.cu", "attention");
    const int length = example::best_device().is_cuda() ? 1024 : 128;
    return std::vector{check<float>(attention, {1, 2, 2, 77, 131, 64}, false, {true, false}),
                       check<hone::f16>(attention, {2, 3, 3, 301, 301, 64}, true, {true}),
                       // Scores of about 10^9, of which one counts in each row.
                       check<hone::f16>(attention, {2, 3, 3, 301, 301, 64}, true, {true}, 10000),
                       check<hone::bf16>(attention, {1, 4, 2, length, length + 5, 128}, false, {true, false}),
                       // Decoding, whose keys are divided among blocks.
                       check<hone::bf16>(attention, {2, 6, 2, 1, 5 * length + 3, 96}, false, {true}),
                       check<hone::f16>(attention, {1, 8, 1, 5, 300, 32}, true, {true}),
                       check<hone::bf16>(attention, {1, 2, 1, 70, 70, 256}, true, {true})};
  });
}
