#include "backends/cuda/compiler/pch_heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace hone::backend::cuda {
namespace {

constexpr int writable = PROT_READ | PROT_WRITE;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

struct Heap {
  char* start = nullptr;
  /// Up to the end of the last piece that this compile read into it.
  std::size_t used = 0;

  /// At least `pch_heap_bytes` for an address outside.
  std::size_t position_of(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  }

  bool read(void* address, std::size_t size, int descriptor, off_t offset) {
    const std::size_t position = position_of(address);
    if (size > pch_heap_bytes - position ||
        (position | size) % static_cast<std::size_t>(getpagesize()) != 0 ||
        std::cmp_not_equal(pread(descriptor, address, size, offset), size))
      return false;
    used = std::max(used, position + size);
    return true;
  }

  /// Fails if part of it has been unmapped.
  bool clear() {
    if (mprotect(start, used, writable) != 0 ||
        mmap64(start + used, pch_heap_bytes - used, writable, anonymous | MAP_FIXED, -1, 0) == MAP_FAILED)
      return false;
    std::memset(start, 0, used);
    // If the system takes a page back, it is still zero.
    madvise(start, used, MADV_FREE);
    used = 0;
    return true;
  }
};

constinit thread_local Heap heap;

}  // namespace

void* map_for_nvrtc(void* address, std::size_t size, int protection, int flags, int descriptor,
                    off_t offset) {
  const bool is_new_heap =
      size == pch_heap_bytes && protection == writable && (flags & ~MAP_FIXED) == anonymous;
  if (heap.start != nullptr && (flags & MAP_FIXED) != 0 && heap.position_of(address) < pch_heap_bytes) {
    const bool is_piece = protection == writable && flags == (MAP_PRIVATE | MAP_FIXED);
    if (is_piece && heap.read(address, size, descriptor, offset)) return address;
    if (is_new_heap && address == heap.start && heap.clear()) return address;
    // It may no longer be plain memory, so it is left alone until it is mapped anew.
    heap = {};
  }
  // Not mmap, which leads here.
  void* mapped = mmap64(address, size, protection, flags, descriptor, offset);
  if (is_new_heap && mapped != MAP_FAILED) heap = {static_cast<char*>(mapped)};
  return mapped;
}

}  // namespace hone::backend::cuda
