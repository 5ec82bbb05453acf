#include "backends/compilers.h"

#include "backends/cpu/cpu.h"
#include "backends/cuda/backend.h"

namespace hone::backend {

std::unique_ptr<Compiler> open_compiler(hone::Device::Kind kind) {
  return kind == hone::Device::Kind::cuda ? cuda::open_compiler() : cpu::open_compiler();
}

}  // namespace hone::backend
