// Ciphertexts to bootstrap, with the answers that their owner expects.
#pragma once

#include <hone/hone.h>

#include <vector>

#include "op.h"
#include "tfhe.h"

namespace tfhe {

/// The messages 0 to 15 in turn, and a table that moves each of them. `secret` and `key` must outlive it.
class Batch {
 public:
  Batch(Secret& secret, const FourierKey& key, std::int64_t size);

  /// `op` with decryption as the judge of its trials. Rounding in the FFT can change a digit, and from there
  /// on two right results have nothing in common but their message.
  hone::Kernel verified(const hone::Kernel& op) const;

  void run(const hone::Kernel& op);
  hone::Plan prepare(const hone::Kernel& op);

  /// Runs `op` on outputs of zeros, and decrypts them.
  bool is_right(const hone::Kernel& op);

  /// The root mean square of the errors, as a fraction of the torus: of what a rotation is given, and of the
  /// last outputs.
  double switched_noise() const;
  double output_noise() const;

 private:
  template <class Action>
  auto with_arguments(const Action& action);

  const Secret& secret_;
  const FourierKey& key_;
  std::vector<unsigned> plain_;
  std::vector<unsigned> expected_;
  hone::Buffer<Torus> table_;
  hone::Buffer<Torus> inputs_;
  hone::Buffer<Torus> outputs_;
};

}  // namespace tfhe
