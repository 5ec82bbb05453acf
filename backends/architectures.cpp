#include "backends/architectures.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <hone/error.h>

namespace hone::backend {
namespace {

/// From Ampere on, 1 KiB less than a processor has.
std::uint32_t shared_kib_for_block(int cc) {
  if (cc < 70) return 48;
  if (cc < 75) return 96;
  if (cc == 75) return 64;
  if (cc == 80 || cc == 87) return 163;
  return cc < 90 || cc / 10 == 12 ? 99 : 227;
}

}  // namespace

DeviceInfo describe_architecture(int cc) {
  // From Hopper on, each chip has instructions of its own, and every NVRTC that knows the chip has them.
  return {.target = fmt::format("sm_{}{}", cc, cc >= 90 ? "a" : ""),
          .cc = cc,
          .max_shared = shared_kib_for_block(cc) * 1024,
          // No attribute tells which chips go beyond the portable 8. Whether a cluster fits is asked for each
          // kernel.
          .max_cluster = cc < 90    ? 1
                         : cc < 110 ? 16
                                    : 8};
}

std::vector<int> architectures_of(const std::string& nvrtc_library) {
  void* library = dlopen(nvrtc_library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError(fmt::format("cannot load NVRTC: {}", dlerror()));
  const auto ask = [&](const char* name, int* answer) {
    const auto function = reinterpret_cast<int (*)(int*)>(dlsym(library, name));
    if (function == nullptr || function(answer) != 0)
      throw DeviceError(fmt::format("{} of {} failed", name, nvrtc_library));
  };
  int count = 0;
  ask("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> all(static_cast<std::size_t>(count));
  ask("nvrtcGetSupportedArchs", all.data());
  return all;
}

}  // namespace hone::backend
