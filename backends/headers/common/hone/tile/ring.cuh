// The barriers of a pipeline, from compute capability 8.0. Each stage has one that says it is full, and one
// that says all the workers have released it.
#pragma once

#include <hone/tile/copies.cuh>

#if HONE_TILE_ARCH >= 800
namespace hone::detail {

/// A place in the ring, and the parity of the laps before it.
template <int Depth>
struct Turn {
  __device__ __forceinline__ void advance() {
    if (++slot == Depth) slot = 0, lap ^= 1;
  }

  unsigned slot = 0;
  unsigned lap = 0;
};

/// `Fillers` threads arrive when a stage is full. `Blocks` write to each other's stages.
template <int Depth, int Fillers, int Blocks>
class Ring {
 public:
  /// The whole block makes it. Before it is used, all the `Blocks` must meet at a barrier.
  __device__ __forceinline__ explicit Ring(uint64_t (&barriers)[2 * Depth])
      : first_(shared_address(barriers)) {
    // An earlier pipeline may be using the same memory.
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll
      for (int slot = 0; slot < Depth; ++slot) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(full(slot)), "n"(Fillers) : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(empty(slot)), "n"(workers / 32 * Blocks)
                     : "memory");
      }
#if HONE_TILE_ARCH >= 900
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
      fence_for_engines();
#endif
    }
  }

  __device__ __forceinline__ unsigned full(unsigned slot) const { return first_ + 8 * slot; }

  __device__ __forceinline__ void wait_until_full(Turn<Depth> turn) const { wait(full(turn.slot), turn.lap); }
  /// On the first lap it returns at once.
  __device__ __forceinline__ void wait_until_empty(Turn<Depth> turn) const {
    wait(empty(turn.slot), turn.lap ^ 1);
  }
  /// Until every stage that was filled before `turn` has been released.
  __device__ __forceinline__ void drain(Turn<Depth> turn) const {
#pragma unroll 1
    for (int i = 0; i < Depth; ++i, turn.advance()) wait_until_empty(turn);
  }

  /// The stage is full once this thread's `cp.async`s and `bytes` from TMA have landed too.
  __device__ __forceinline__ void mark_full(unsigned slot, unsigned bytes) const {
    if constexpr (Fillers > 1)
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(full(slot)) : "memory");
#if HONE_TILE_ARCH >= 900
    if (bytes != 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full(slot)), "r"(bytes)
                   : "memory");
      return;
    }
#endif
    arrive(full(slot));
  }

  /// Each warp of workers calls it.
  __device__ __forceinline__ void mark_empty(unsigned slot) const {
    const unsigned lane = threadIdx.x % 32;
    __syncwarp();
    if constexpr (Blocks == 1) {
      if (lane == 0) arrive(empty(slot));
    } else if (lane < Blocks) {
      asm volatile(
          "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; "
          "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(empty(slot)),
          "r"(lane)
          : "memory");
    }
  }

 private:
  __device__ __forceinline__ unsigned empty(unsigned slot) const { return full(Depth + slot); }

  __device__ __forceinline__ static void arrive(unsigned barrier) {
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier) : "memory");
  }

#if HONE_TILE_ARCH >= 900
#define HONE_WAIT "try_wait"
#else
#define HONE_WAIT "test_wait"
#endif
  __device__ __forceinline__ static void wait(unsigned barrier, unsigned parity) {
    asm volatile("{ .reg .pred done; AGAIN: mbarrier." HONE_WAIT
                 ".parity.shared.b64 done, [%0], %1; @!done bra AGAIN; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
  }
#undef HONE_WAIT

  unsigned first_;
};

}  // namespace hone::detail
#endif
