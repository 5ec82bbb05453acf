// The way from registers to a tensor, through shared memory.
#pragma once

#include <hone/tile/copies.cuh>

namespace hone {

/// Made by `outbox`. With TMA a store goes on while the next buffer is filled, and ends before this does.
template <int Threads, class Tensor, class Buffer, int Buffers, int Rank, bool IsTma>
class Outbox {
 public:
  __device__ __forceinline__ Outbox(const Tensor& tensor, Buffer* buffers)
      : tensor_(tensor), buffers_(buffers) {}
  Outbox(const Outbox&) = delete;
  __device__ __forceinline__ ~Outbox() {
#if HONE_TILE_ARCH >= 900
    if (IsTma && !is_detached_) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
#endif
    wait<0>();
  }

  /// For a kernel that does not read what it sends. Its stores may then last until the launch ends.
  __device__ __forceinline__ void detach() { is_detached_ = true; }

  __device__ __forceinline__ const Tensor& tensor() const { return tensor_; }

  /// Each thread of the team calls it, and writes its part in `fill(buffer)`. The buffer then goes to the
  /// tensor, with its first element `at` that place, but for what lies outside.
  template <class Fill>
  __device__ __forceinline__ void send(const int64_t (&at)[Rank], Fill fill) {
    detail::check_place(at);
    Buffer& buffer = buffers_[turn_];
    turn_ = (turn_ + 1) % Buffers;
    wait<Buffers - 1>();
    detail::sync_team<Threads>();
    fill(buffer);
#if HONE_TILE_ARCH >= 900
    if constexpr (IsTma) {
      detail::fence_for_engines();
      detail::sync_team<Threads>();
      if (threadIdx.x % Threads == 0) detail::store_by_tma(buffer, tensor_, at);
      __syncwarp();
    }
#endif
    if constexpr (!IsTma) {
      detail::sync_team<Threads>();
      detail::store_by_threads<Threads>(threadIdx.x % Threads, buffer, tensor_, at);
    }
  }

 private:
  /// Until TMA has read all but the last `Pending` buffers.
  template <int Pending>
  __device__ __forceinline__ void wait() const {
#if HONE_TILE_ARCH >= 900
    if constexpr (IsTma) asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
#endif
  }

  const Tensor& tensor_;
  Buffer* buffers_;
  unsigned turn_ = 0;
  bool is_detached_ = false;
};

/// For a team of `Threads`: all the workers, or 32 for each warp to have `buffers` of its own.
template <int Threads = workers, class T, int Access, int Rank, int BoxRows, int Rows, int Columns,
          int Buffers>
__device__ __forceinline__ auto outbox(const Tiled<T, Access, Rank, BoxRows>& tensor,
                                       SharedTile<T, Rows, Columns> (&buffers)[Buffers]) {
  return Outbox < Threads, Tiled<T, Access, Rank, BoxRows>, SharedTile<T, Rows, Columns>, Buffers, Rank,
         detail::indexing<Access> == Indexing::tensor_descriptor > (tensor, buffers);
}

}  // namespace hone
