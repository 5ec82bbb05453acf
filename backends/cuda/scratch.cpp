#include "backends/cuda/scratch.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>

namespace hone::backend::cuda {

void* ScratchPool::acquire(std::size_t bytes, CUstream stream) {
  const Scope scope(gpu_, stream);
  CUdeviceptr address = 0;
  if (!gpu_.api.pool_allocate.if_room(&address, std::max<std::size_t>(bytes, 1), pool(), stream))
    return nullptr;
  return reinterpret_cast<void*>(address);
}

void ScratchPool::release(void* memory, CUstream stream) noexcept {
  try {
    const Scope scope(gpu_, stream);
    gpu_.api.pool_release(device_address(memory), stream);
  } catch (const DeviceError&) {
    // The stream, its capture or the driver has failed, which the next call in that stream reports.
    return;
  }
}

CUmemoryPool ScratchPool::pool() {
  CUmemoryPool known = pool_.load(std::memory_order_acquire);
  if (known != nullptr) return known;
  if (gpu_.attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0) {
    throw DeviceError(fmt::format(
        "cuda:{} has no memory pools, which scratch memory needs; give Settings::scratch an allocator",
        gpu_.ordinal));
  }
  std::size_t free = 0, total = 0;
  gpu_.api.memory_info(&free, &total);
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu_.ordinal;
  CUmemoryPool made = nullptr;
  gpu_.api.pool_create(&made, &properties);
  // By default a pool gives up its idle memory at each synchronization, and the next launch must map it anew.
  cuuint64_t kept_bytes = total / 16;
  gpu_.api.pool_set_attribute(made, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  if (pool_.compare_exchange_strong(known, made)) return made;
  gpu_.api.pool_destroy(made);
  return known;
}

}  // namespace hone::backend::cuda
