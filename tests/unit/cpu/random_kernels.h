// Seeded kernels whose results depend on no order among threads.
#pragma once

#include <cstdint>
#include <string>

namespace hone::testing {

/// The words of `out` that each thread has, and those of `in` and `sums`.
inline constexpr int random_outputs = 20, random_inputs = 4096, random_sums = 16;

/// `kernel(unsigned* out, const unsigned* in, unsigned* sums, int n, unsigned edge)`, for blocks of at most
/// 256 threads and grids of at most 1,024. `n` is from 1 to the number of threads, and `edge` is anything.
std::string random_kernel(std::uint32_t seed);

/// The same for a kernel without barriers that streams records through a loop, in blocks of one row. It reads
/// `random_outputs` words for each thread.
std::string random_stream(std::uint32_t seed);

}  // namespace hone::testing
