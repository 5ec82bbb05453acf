// The threads of a block, and what the device gives them to work together.
#pragma once

#include <assert.h>

/// The GPU whose instructions are used, as `__CUDA_ARCH__` counts; 0 for the CPU. Tests set it lower.
#ifndef HONE_TILE_ARCH
#ifdef HONE_CUDA
#define HONE_TILE_ARCH __CUDA_ARCH__
#else
#define HONE_TILE_ARCH 0
#endif
#endif

// A GPU only traps: with a call anywhere in a kernel, ptxas makes each wgmma wait for the one before.
// It leaves to the CPU the mistakes in a kernel's text that any run shows.
#ifdef HONE_CUDA
#define HONE_TILE_CHECK(condition, message) ((condition) ? void() : __trap())
#define HONE_TILE_CHECK_ON_CPU(condition, message) void()
#else
#define HONE_TILE_CHECK(condition, message) assert((condition) && message)
#define HONE_TILE_CHECK_ON_CPU HONE_TILE_CHECK
#endif

namespace hone {
namespace detail {

template <class T>
struct Same {
  using Result = T;
};
/// Keeps a parameter out of deduction.
template <class T>
using Given = typename Same<T>::Result;

/// frontend/directives/tiling.cpp has the same two. The loaders are a warpgroup, since only those can trade
/// registers.
constexpr int loader_threads = 128, max_specialized_loops = 8;

__device__ constexpr bool has_loader_warps() {
  constexpr auto choices = config::range_warp_specializes;
  for (int loop = 0; loop < max_specialized_loops; ++loop) {
    if (choices[loop].value_or(false)) return HONE_TILE_ARCH >= 900;
  }
  return false;
}

}  // namespace detail

/// The threads that compute. They come first in the block.
constexpr int workers = 32 * config::num_warps;
/// Those and the warps that only load, if a pipeline has any: the block that `tiles` launches.
constexpr int block_threads = workers + (detail::has_loader_warps() ? detail::loader_threads : 0);

/// Warps that only load run all of a kernel but its tiles and a pipeline's work.
__device__ __forceinline__ bool is_worker() { return block_threads == workers || threadIdx.x < workers; }

/// A barrier for the workers. Other threads pass it.
__device__ __forceinline__ void sync_workers() {
#if HONE_TILE_ARCH >= 900
  if constexpr (block_threads != workers) {
    if (is_worker()) asm volatile("bar.sync 1, %0;" ::"n"(workers) : "memory");
    return;
  }
#endif
  __syncthreads();
}

/// Has the workers' groups of four warps go through a section of code one after another, round and round. One
/// group's products then run while another's threads compute. It orders no memory, and does nothing before
/// Hopper.
template <bool IsWanted = true>
class Turns {
 public:
  /// A kernel makes one, on all its threads.
  __device__ __forceinline__ Turns() {
    if (threadIdx.x / 128 == groups - 1) pass();
  }
  __device__ __forceinline__ void take() const {
#if HONE_TILE_ARCH >= 900
    if constexpr (is_on)
      asm volatile("bar.sync %0, 256;" ::"r"(first_barrier + threadIdx.x / 128) : "memory");
#endif
  }
  __device__ __forceinline__ void pass() const {
#if HONE_TILE_ARCH >= 900
    const unsigned next = threadIdx.x / 128 == groups - 1 ? 0 : threadIdx.x / 128 + 1;
    if constexpr (is_on) asm volatile("bar.arrive %0, 256;" ::"r"(first_barrier + next) : "memory");
#endif
  }

 private:
  static constexpr int groups = workers / 128, first_barrier = 2;
  static constexpr bool is_on = IsWanted && groups > 1 && workers % 128 == 0;
};

/// The block's dynamic shared memory, which the `shared` directive must make large enough.
template <class Storage>
__device__ __forceinline__ Storage& shared() {
#ifdef HONE_CUDA
  extern __shared__ __align__(1024) unsigned char hone_dynamic_shared[];
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
#else
  extern __shared__ __align__(64) unsigned char hone_dynamic_shared[];
  const unsigned bytes = __hone_block.dynamic_shared;
#endif
  HONE_TILE_CHECK(bytes >= sizeof(Storage),
                  "the 'shared' directive gives fewer bytes than hone::shared needs");
  return *reinterpret_cast<Storage*>(hone_dynamic_shared);
}

namespace detail {

/// Waits for a warp or for all the workers.
template <int Threads>
__device__ __forceinline__ void sync_team() {
  static_assert(Threads == 32 || Threads == workers, "a team is a warp or hone::workers");
  if constexpr (Threads == 32) {
    __syncwarp();
  } else {
    sync_workers();
  }
}

#if HONE_TILE_ARCH >= 900 || defined(HONE_CPU)
constexpr bool has_clusters = true;

__device__ __forceinline__ unsigned cluster_blocks() { return __clusterSizeInBlocks(); }

/// Orders no memory.
__device__ __forceinline__ void meet_cluster() {
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
}

/// After it, the cluster's blocks see what each has written to its own shared memory.
__device__ __forceinline__ void sync_cluster() {
#if defined(HONE_CUDA) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  // A plain release would also wait for every store to global memory.
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
  __cluster_barrier_arrive_relaxed();
#else
  __cluster_barrier_arrive();
#endif
  __cluster_barrier_wait();
}

template <class T>
__device__ __forceinline__ const T* in_block(const T* shared, unsigned rank) {
  return static_cast<const T*>(__cluster_map_shared_rank(shared, rank));
}
#else
constexpr bool has_clusters = false;

__device__ __forceinline__ unsigned cluster_blocks() { return 1; }
// Only kernels that a static_assert refuses reach these.
__device__ void meet_cluster();
__device__ void sync_cluster();
template <class T>
__device__ const T* in_block(const T* shared, unsigned rank);
#endif

#ifdef HONE_CUDA
__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}
#endif

}  // namespace detail
}  // namespace hone
