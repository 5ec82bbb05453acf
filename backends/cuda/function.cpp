#include "backends/cuda/function.h"

namespace hone::backend::cuda {
namespace {

[[gnu::noinline]] void launch_in_context(const Gpu& gpu, CUkernel kernel, const CUlaunchConfig& config,
                                         void** parameters) {
  const CurrentContext context(gpu, config.hStream);
  gpu.api.launch(&config, reinterpret_cast<CUfunction>(kernel), parameters, nullptr);
}

[[gnu::always_inline]] inline void launch_inline(const Gpu& gpu, CUkernel kernel, const Geometry& geometry,
                                                 void** parameters, CUstream stream) {
  const CUlaunchConfig config{.gridDimX = geometry.grid[0],
                              .gridDimY = geometry.grid[1],
                              .gridDimZ = geometry.grid[2],
                              .blockDimX = geometry.block[0],
                              .blockDimY = geometry.block[1],
                              .blockDimZ = geometry.block[2],
                              .sharedMemBytes = geometry.shared,
                              .hStream = stream};
  // With one GPU any context will do, so the driver is not asked until it finds none that does.
  if (gpu.is_alone && !forked.load(std::memory_order_relaxed)) [[likely]] {
    const CUresult result =
        gpu.api.launch.attempt(&config, reinterpret_cast<CUfunction>(kernel), parameters, nullptr);
    if (result == CUDA_SUCCESS) [[likely]]
      return;
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED &&
        result != CUDA_ERROR_INVALID_HANDLE) {
      gpu.api.launch.check(result);
    }
  }
  launch_in_context(gpu, kernel, config, parameters);
}

class CudaFunction final : public Function {
 public:
  CudaFunction(const Gpu& gpu, const DeviceInfo& info, const Artifact& artifact)
      : gpu_(gpu), library_(gpu, artifact.code), kernel_(library_.kernel(artifact.symbol.c_str())) {
    max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    max_dynamic_shared = info.max_shared - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    // Once and to the most, so that no launch has to look at it or race with another to set it.
    gpu.api.kernel_set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 static_cast<int>(max_dynamic_shared), kernel_, gpu.handle);
  }

  void launch(const Geometry& geometry, void** parameters, StreamHandle stream) const override {
    launch_inline(gpu_, kernel_, geometry, parameters, stream);
  }

 private:
  std::uint32_t attribute(CUfunction_attribute which) const {
    int value = 0;
    gpu_.api.kernel_attribute(&value, which, kernel_, gpu_.handle);
    return static_cast<std::uint32_t>(value);
  }

  const Gpu& gpu_;
  Library library_;
  CUkernel kernel_;
};

}  // namespace

Library::Library(const Gpu& gpu, const std::string& code) : api_(gpu.api) {
  api_.library_load(&handle_, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
}

Library::~Library() {
  if (forked) return;
  // Waiting for queued launches is left to the driver: cuCtxSynchronize would break any capture.
  const BesideCaptures relaxed(api_);
  api_.library_unload.attempt(handle_);
}

CUkernel Library::kernel(const char* name) const {
  CUkernel kernel = nullptr;
  api_.library_kernel(&kernel, handle_, name);
  CUfunction function = nullptr;
  api_.kernel_function(&function, kernel);
  if (api_.function_load != nullptr) check("cuFuncLoad", api_.function_load(function));
  return kernel;
}

CUdeviceptr Library::variable(const char* name) const {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  api_.library_global(&address, &bytes, handle_, name);
  return address;
}

void launch(const Gpu& gpu, CUkernel kernel, const Geometry& geometry, void** parameters, CUstream stream) {
  launch_inline(gpu, kernel, geometry, parameters, stream);
}

std::unique_ptr<Function> load_function(const Gpu& gpu, const DeviceInfo& info, const Artifact& artifact) {
  const Scope scope(gpu);
  return std::make_unique<CudaFunction>(gpu, info, artifact);
}

}  // namespace hone::backend::cuda
