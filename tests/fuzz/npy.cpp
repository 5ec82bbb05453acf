// A .npy file.
#include "engine/cli/input/npy.h"

#include <hone/error.h>
#include <sys/mman.h>
#include <unistd.h>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("npy", 0);
  const auto length = static_cast<ssize_t>(size);
  if (ftruncate(file, length) != 0 || pwrite(file, data, size, 0) != length) __builtin_trap();
  for (const auto stated : {std::optional<hone::DType>(), std::optional(hone::DType::bf16)}) {
    try {
      hone::cli::npy_preamble(hone::cli::read_npy("/proc/self/fd/" + std::to_string(file), stated));
    } catch (const hone::Error&) {  // NOLINT(bugprone-empty-catch): the only kind that is allowed
    }
  }
  return 0;
}
