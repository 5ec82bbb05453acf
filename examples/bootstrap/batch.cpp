#include "batch.h"

#include <cmath>
#include <numeric>

namespace tfhe {
namespace {

/// The S-box of the cipher PRESENT: a permutation with no fixed point, which no sum of ciphertexts could
/// compute.
constexpr Function s_box = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

double root_mean_square(const std::vector<double>& errors) {
  return std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                   static_cast<double>(errors.size()));
}

}  // namespace

Batch::Batch(Secret& secret, const FourierKey& key, std::int64_t size) : secret_(secret), key_(key) {
  for (std::int64_t i = 0; i < size; ++i) expected_.push_back(s_box[plain_.emplace_back(i % messages)]);
  const hone::Device device = key.spectra.device();
  table_ = hone::Buffer(device, look_up_table(secret.parameters(), s_box));
  inputs_ = hone::Buffer(device, secret.encrypt(plain_));
  outputs_ = hone::Buffer<Torus>(device, size * secret.parameters().output_size());
}

hone::Kernel Batch::verified(const hone::Kernel& op) const {
  const auto decrypts = [secret = secret_, expected = expected_](const auto& tensors) {
    const hone::Tensor& outputs = tensors.at("outputs");
    return secret.decrypt(std::span(static_cast<const Torus*>(outputs.data()), outputs.size())) == expected;
  };
  return op.verify(decrypts, "decrypts");
}

template <class Action>
auto Batch::with_arguments(const Action& action) {
  const Parameters& parameters = secret_.parameters();
  const std::int64_t size = std::ssize(plain_);
  return action(outputs_.view({size, parameters.output_size()}),
                inputs_.view({size, parameters.input_size()}), table_, key_.spectra.view(key_.shape),
                key_.twiddles, parameters.base_log);
}

void Batch::run(const hone::Kernel& op) { with_arguments(op); }

hone::Plan Batch::prepare(const hone::Kernel& op) {
  return with_arguments([&](auto&&... arguments) { return op.prepare(arguments...); });
}

bool Batch::is_right(const hone::Kernel& op) {
  outputs_.copy_from(std::vector<Torus>(outputs_.size()));
  run(op);
  return secret_.decrypt(outputs_.to_vector()) == expected_;
}

double Batch::switched_noise() const {
  return root_mean_square(secret_.switched_errors(inputs_.to_vector(), plain_));
}

double Batch::output_noise() const {
  return root_mean_square(secret_.output_errors(outputs_.to_vector(), expected_));
}

}  // namespace tfhe
