#include "backends/cuda/occupancy.h"

#include <cuda_occupancy.h>

#include "backends/fit.h"

namespace hone::backend::cuda {
namespace {

constexpr int threads_in_warp = 32;

cudaOccDeviceProp properties_of(const Gpu& gpu, const DeviceInfo& info) {
  cudaOccDeviceProp device;
  device.computeMajor = info.cc / 10;
  device.computeMinor = info.cc % 10;
  device.numSms = info.processors;
  device.warpSize = threads_in_warp;
  device.maxThreadsPerBlock = static_cast<int>(info.max_threads);
  device.sharedMemPerBlockOptin = info.max_shared;
  device.maxThreadsPerMultiprocessor = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  device.regsPerBlock = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  device.regsPerMultiprocessor = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  device.sharedMemPerBlock = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  device.sharedMemPerMultiprocessor = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  device.reservedSharedMemPerBlock = gpu.attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  return device;
}

/// The driver gives only the count. NVIDIA's calculator gives a bound for each resource, unless the GPU is
/// newer than it is.
std::vector<std::string> limits_of(const cudaOccDeviceProp& device, const Function& function,
                                   const Resources& resources, int blocks) {
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = static_cast<int>(function.max_threads);
  kernel.numRegs = static_cast<int>(resources.registers.value_or(0));
  kernel.sharedSizeBytes = resources.static_shared;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = function.max_dynamic_shared;
  const cudaOccDeviceState state;
  cudaOccResult bounds{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&bounds, &device, &kernel, &state,
                                              static_cast<int>(resources.threads),
                                              resources.dynamic_shared) != CUDA_OCC_SUCCESS)
    return {};
  std::vector<std::string> limits;
  if (bounds.blockLimitRegs <= blocks) limits.emplace_back("registers");
  if (bounds.blockLimitSharedMem <= blocks) limits.emplace_back("shared memory");
  if (bounds.blockLimitWarps <= blocks) limits.emplace_back("warps");
  if (bounds.blockLimitBlocks <= blocks) limits.emplace_back("blocks");
  return limits;
}

}  // namespace

Occupancy occupancy_of(const Gpu& gpu, const DeviceInfo& info, const Function& function, Geometry geometry,
                       const Resources& resources) {
  const cudaOccDeviceProp device = properties_of(gpu, info);
  Occupancy occupancy{.blocks = holds_block(function, geometry) ? function.occupancy(geometry) : 0};
  const std::uint32_t warps = (geometry.threads() + threads_in_warp - 1) / threads_in_warp;
  occupancy.fraction = 1.0 * occupancy.blocks * warps * threads_in_warp / device.maxThreadsPerMultiprocessor;
  occupancy.limits = limits_of(device, function, resources, static_cast<int>(occupancy.blocks));
  if (occupancy.blocks != 0 && fit(function, geometry) == Misfit::none) {
    const double blocks = 1.0 * geometry.grid[0] * geometry.grid[1] * geometry.grid[2];
    occupancy.waves = blocks / function.resident_blocks(geometry);
  }
  return occupancy;
}

}  // namespace hone::backend::cuda
