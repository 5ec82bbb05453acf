#include "backends/cuda/virtual_memory.h"

namespace hone::backend::cuda {
namespace {

/// A range of addresses, and the memory in the middle of it.
struct Reservation {
  explicit Reservation(const Symbols& driver) : symbols(driver) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (forked) return;
    if (is_mapped) unmap.attempt(begin + Device::fence_bytes, bytes);
    if (begin != 0) free_addresses.attempt(begin, bytes + 2 * Device::fence_bytes);
  }

  Symbols symbols;
  Call<decltype(cuMemGetAllocationGranularity)> granularity{symbols, "cuMemGetAllocationGranularity", 10020};
  Call<decltype(cuMemAddressReserve)> reserve_addresses{symbols, "cuMemAddressReserve", 10020};
  Call<decltype(cuMemAddressFree)> free_addresses{symbols, "cuMemAddressFree", 10020};
  Call<decltype(cuMemCreate)> create{symbols, "cuMemCreate", 10020};
  Call<decltype(cuMemRelease)> release{symbols, "cuMemRelease", 10020};
  Call<decltype(cuMemMap)> map{symbols, "cuMemMap", 10020};
  Call<decltype(cuMemUnmap)> unmap{symbols, "cuMemUnmap", 10020};
  Call<decltype(cuMemSetAccess)> set_access{symbols, "cuMemSetAccess", 10020};

  CUdeviceptr begin = 0;
  std::size_t bytes = 0;
  bool is_mapped = false;
};

}  // namespace

std::optional<FencedBlock> map_fenced(const Gpu& gpu, std::size_t bytes) {
  if (gpu.attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) == 0) return std::nullopt;
  const Scope scope(gpu);
  const auto range = std::make_shared<Reservation>(gpu.api.symbols);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu.handle};
  std::size_t page = 0;
  range->granularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  range->bytes = (bytes + page - 1) / page * page;
  CUdeviceptr begin = 0;
  if (range->reserve_addresses.attempt(&begin, range->bytes + 2 * Device::fence_bytes, 0, 0, 0) !=
      CUDA_SUCCESS)
    return std::nullopt;
  range->begin = begin;

  CUmemGenericAllocationHandle memory = 0;
  if (!range->create.if_room(&memory, range->bytes, &properties, 0)) return FencedBlock();
  const CUdeviceptr address = begin + Device::fence_bytes;
  const CUresult mapped = range->map.attempt(address, range->bytes, 0, memory, 0);
  range->is_mapped = mapped == CUDA_SUCCESS;
  // The mapping alone keeps it from now on.
  range->release(memory);
  range->map.check(mapped);
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  range->set_access(address, range->bytes, &access, 1);
  return FencedBlock{{range, reinterpret_cast<void*>(address)}, range->bytes};
}

}  // namespace hone::backend::cuda
