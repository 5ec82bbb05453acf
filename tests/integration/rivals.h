// Kernels whose configs differ as a test needs. A config is made slow by a loop some thousand times
// longer than the others', so that no check hangs on a close race.
#pragma once

#include "integration/fixture.h"

namespace hone::testing {

/// A volatile counter would not do: a GPU's compiler keeps it in a register, and then drops the loop. This
/// state never becomes zero, which no compiler can tell.
inline const std::string dawdle =
    "__device__ void dawdle() { unsigned state = 1; "
    "for (int i = 0; i < 200000; ++i) state ^= state << 7, state ^= state >> 9; if (state == 0) __trap(); "
    "}\n";

/// The default, MODE 0, is right and slow; MODE 1 is fast and does `fast`.
inline std::string rivals(const std::string& parameters, const std::string& slow, const std::string& fast) {
  return dawdle + one_thread +
         "#pragma hone tune MODE = 0, 1\ntemplate <int MODE, class T> __global__ void k(" + parameters +
         ") { if constexpr (MODE == 0) { dawdle(); " + slow + " } else { " + fast + " } }";
}

template <class... Args>
bool fast_one_wins(const Kernel& kernel, Args&&... args) {
  return kernel.prepare(args...).config()["MODE"] == 1;
}

}  // namespace hone::testing
