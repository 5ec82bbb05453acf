// The server's side of TFHE: the bootstrap as one op, and its key on a device.
#pragma once

#include <hone/hone.h>

#include <complex>
#include <span>
#include <vector>

#include "tfhe.h"

namespace tfhe {

/// A kernel's `double2`.
using Complex = std::complex<double>;

/// A bootstrap key as the op takes it: each polynomial's spectrum, and the FFT's table.
struct FourierKey {
  FourierKey(const hone::Engine& engine, hone::Device device, const Parameters& parameters,
             std::span<const Torus> bootstrap_key, const hone::LoadOptions& options = {});

  hone::Dims shape;
  hone::Buffer<Complex> spectra;
  hone::Buffer<Complex> twiddles;
};

/// `bootstrap(outputs, inputs, table, key, twiddles, base_log)`, with a ciphertext in each row of the first
/// two.
hone::Kernel bootstrap_op(const hone::Engine& engine, const hone::LoadOptions& options = {});

/// The op's configs, for a caller who wants to run each.
std::vector<hone::Config> bootstrap_configs();

}  // namespace tfhe
