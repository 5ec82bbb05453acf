// Loads that run ahead of the work on them, through a ring of stages in shared memory.
#pragma once

#include <hone/tile/ring.cuh>
#include <hone/tile/schedule.cuh>

namespace hone {
namespace detail {

/// frontend/expressions/builder.cpp has the same rule, for `stages(i)`.
__device__ constexpr int depth_of(int own, config::Optional<bool> has_many) {
  const int asked = own > 0 ? own : config::num_stages, least = has_many.value_or(false) ? 2 : 1;
  return has_many.value_or(true) && asked > least ? asked : least;
}

template <int Loop>
constexpr bool is_specialized =
    block_threads != workers && config::range_warp_specializes[Loop].value_or(false);

/// What a pipeline's `load` copies with.
template <int Threads, int Blocks, int... Accesses>
struct Copier {
  template <class T, int Rows, int Columns, class Element, int Access, int Rank, int BoxRows>
  __device__ __forceinline__ void operator()(SharedTile<T, Rows, Columns>& tile,
                                             const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                             const Given<int64_t[Rank]>& at) {
    copy<1, 1>(tile, tensor, at);
  }

  /// For a tile that each block of the cluster copies in this step. TMA then fetches it only once. Or for one
  /// that is the same in each set of `Sharers` blocks, whose ranks are `Apart`.
  template <int Sharers = Blocks, int Apart = 1, class T, int Rows, int Columns, class Element, int Access,
            int Rank, int BoxRows>
  __device__ __forceinline__ void to_cluster(SharedTile<T, Rows, Columns>& tile,
                                             const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                             const Given<int64_t[Rank]>& at) {
    static_assert(Blocks == 1 || Blocks % (Sharers * Apart) == 0,
                  "the sharers of a tile must divide the cluster");
    copy<Blocks == 1 ? 1 : Sharers, Apart>(tile, tensor, at);
  }

  template <int Sharers, int Apart, class T, int Rows, int Columns, class Element, int Access, int Rank,
            int BoxRows>
  __device__ __forceinline__ void copy(SharedTile<T, Rows, Columns>& tile,
                                       const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                       const int64_t (&at)[Rank]) {
    static_assert(((Access == Accesses) || ...),
                  "name each access that fills it in hone::pipeline<Loop, ...>");
    static_assert(ElementCode<const T>::value == ElementCode<const Element>::value,
                  "a tile and its tensor have the same dtype");
    check_place(at);
    if constexpr (indexing<Access> != Indexing::tensor_descriptor) {
      load_by_threads<Threads>(thread, tile, tensor, at);
    } else if (thread == 0) {
#if HONE_TILE_ARCH >= 900
      load_by_tma<Sharers, Apart>(barrier, blockIdx.x % Blocks, tile, tensor, at);
      bytes += sizeof tile;
#endif
    }
  }

  unsigned thread;
  unsigned barrier = 0;
  unsigned bytes = 0;
};

/// What a pipeline's `work` takes stages from. `Source` has `take` and `release`.
template <class Stage, int Depth, class Source>
class Feed {
 public:
  __device__ __forceinline__ Feed(Stage* stages, Source& source) : stages_(stages), source_(source) {}

  /// The tile's next stage, once it is full. Every worker calls it, as often as `steps` says. If no wgmma
  /// will read the stage, `false` spares a fence.
  __device__ __forceinline__ const Stage& next(bool wgmma_reads = true) {
    HONE_TILE_CHECK(++held_ <= Depth, "the work holds more stages than the pipeline has");
    return stages_[source_.take(wgmma_reads)];
  }
  /// Gives back the stage that has been held longest. If only wgmma has read it, `false` spares a fence.
  __device__ __forceinline__ void release(bool threads_have_read = true) {
    --held_;
    source_.release(threads_have_read);
  }

  /// Whether this block has no tile after this one.
  bool is_last_tile = false;

 private:
  Stage* stages_;
  Source& source_;
  int held_ = 0;
};

#if HONE_TILE_ARCH >= 800

/// The workers' side of a ring. `refill` is called before each wait, with the stages released since the last.
template <class Ring, int Depth, bool HasTma, bool IsOnlyTma, class Refill>
struct RingSource {
  __device__ __forceinline__ unsigned take([[maybe_unused]] bool wgmma_reads) {
    refill(free);
    ring.wait_until_full(taken);
#if HONE_TILE_ARCH >= 900
    if (!IsOnlyTma && wgmma_reads) fence_for_engines();
#endif
    const unsigned slot = taken.slot;
    taken.advance();
    return slot;
  }
  __device__ __forceinline__ void release([[maybe_unused]] bool threads_have_read) {
#if HONE_TILE_ARCH >= 900
    if (HasTma && threads_have_read) fence_for_engines();
#endif
    ring.mark_empty(released.slot);
    released.advance();
    ++free;
  }

  const Ring& ring;
  Refill refill;
  Turn<Depth> taken, released;
  int free = Depth;
};

/// Moves the loaders' registers to the workers, in a kernel that has all of a processor's.
template <bool IsLoader, bool IsOnlyTma>
__device__ __forceinline__ void move_registers() {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_SPECIFIC__)
  constexpr int at_launch = 65536 / block_threads / 8 * 8, kept = IsOnlyTma ? 40 : 56;
  constexpr int raised = (at_launch * block_threads - kept * loader_threads) / workers / 8 * 8;
  if constexpr (workers % 128 == 0 && workers >= 256 && raised > at_launch) {
    if constexpr (IsLoader) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kept));
    } else {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(raised));
    }
  }
#endif
}

/// A barrier for the cluster. Blocks that fill each other's stages would wait for ever for one that has fewer
/// steps.
template <class Tiles, class Steps>
__device__ __forceinline__ void sync_with_equal_steps(const Tiles& tiles, Steps steps) {
  __shared__ unsigned digest;
  if (threadIdx.x == block_threads - 1) {
    unsigned own = 0;
    for (auto next = tiles.begin_for_all(); next != tiles.end(); ++next)
      own = own * 0x9e3779b1U + max(int(steps(*next)), 0);
    digest = own;
  }
  sync_cluster();
  // A block that has steps outlasts this, since it waits for the others to release their stages.
  if (threadIdx.x == 0 && digest != 0) {
    HONE_TILE_CHECK(*in_block(&digest, (blockIdx.x + 1) % Tiles::blocks) == digest,
                    "the blocks of a cluster must have equally many steps");
  }
}

template <int Loop, bool Lends, int... Accesses, class Stage, int Depth, class Tiles, class Steps, class Load,
          class Work>
__device__ __forceinline__ void run_pipeline(Stage (&stages)[Depth], const Tiles& tiles, Steps steps,
                                             Load load, Work work) {
  constexpr bool is_only_tma = ((indexing<Accesses> == Indexing::tensor_descriptor) && ...);
  constexpr bool runs_across_tiles = is_persistent && config::range_flattens[Loop].value_or(true);
  constexpr int fillers = is_only_tma ? 1 : is_specialized<Loop> ? loader_threads : workers;
  constexpr bool has_tma = ((indexing<Accesses> == Indexing::tensor_descriptor) || ...);
  constexpr int blocks = has_tma ? Tiles::blocks : 1;
  using Barriers = Ring<Depth, fillers, blocks>;
  __shared__ uint64_t barriers[2 * Depth];
  const Barriers ring(barriers);
  if constexpr (blocks > 1) {
    sync_with_equal_steps(tiles, steps);
  } else {
    __syncthreads();
  }

  const unsigned filler = threadIdx.x - (is_specialized<Loop> ? workers : 0);
  Turn<Depth> filled;
  const auto fill = [&](const auto& tile, int step) {
    ring.wait_until_empty(filled);
    Copier<fillers, blocks, Accesses...> copy{fillers == 1 ? 0 : filler, ring.full(filled.slot)};
    load(stages[filled.slot], tile, step, copy);
    ring.mark_full(filled.slot, copy.bytes);
    filled.advance();
  };
  // The other blocks' workers arrive at this block's barriers, so it must outlast them.
  const auto finish = [&] {
    if constexpr (blocks > 1) ring.drain(filled);
  };
  const auto work_through = [&](auto refill, auto before_tile) {
    using Source = RingSource<Barriers, Depth, has_tma, is_only_tma, decltype(refill)>;
    Source source{ring, refill};
    Feed<Stage, Depth, Source> feed(stages, source);
    for (auto next = tiles.begin_for_all(); next != tiles.end();) {
      const auto tile = *next;
      ++next;
      feed.is_last_tile = !(next != tiles.end());
      before_tile(tile);
      // The work may have other things to wait for before its first stage.
      refill(source.free);
      work(tile, feed);
    }
  };

  if constexpr (is_specialized<Loop>) {
    // Through a shuffle, the compiler knows that a warp does not part here.
    if (__shfl_sync(0xffffffff, threadIdx.x / 32, 0) >= workers / 32) {
      if constexpr (Lends) move_registers<true, is_only_tma>();
      if (filler >= fillers) return;
      for (auto next = tiles.begin_for_all(); next != tiles.end(); ++next) {
        const auto tile = *next;
        if constexpr (is_persistent && !runs_across_tiles) ring.drain(filled);
        const int count = steps(tile);
#pragma unroll 1
        for (int step = 0; step < count; ++step) fill(tile, step);
      }
      finish();
    } else {
      if constexpr (Lends) move_registers<false, is_only_tma>();
      work_through([](int&) {}, [](const auto&) {});
    }
  } else if (is_worker()) {
    // The next step to load, which may be tiles ahead of the work.
    auto following = tiles.begin_for_all();
    decltype(*following) loading = {};
    int step = 0, count = 0;
    const auto start = [&](const auto& tile) { loading = tile, step = 0, count = steps(tile); };
    const auto refill = [&](int& free) {
#pragma unroll 1
      for (; free > 0; --free, ++step) {
        if constexpr (runs_across_tiles) {
          for (; step >= count && following != tiles.end(); ++following) start(*following);
        }
        if (step >= count) break;
        if (filler < fillers) fill(loading, step);
        __syncwarp();
      }
    };
    work_through(refill, [&](const auto& tile) {
      if constexpr (!runs_across_tiles) start(tile);
    });
    if (filler < fillers) finish();
  }
}

#else

/// With nothing to copy in the background, a stage is loaded when it is asked for.
template <int Loop, bool Lends, int... Accesses, class Stage, int Depth, class Tiles, class Steps, class Load,
          class Work>
__device__ __forceinline__ void run_pipeline(Stage (&stages)[Depth], const Tiles& tiles, Steps steps,
                                             Load load, Work work) {
  for (auto next = tiles.begin(); next != tiles.end();) {
    const auto tile = *next;
    ++next;
    int step = 0;
    const auto fill = [&](bool) {
      Copier<workers, 1, Accesses...> copy{threadIdx.x};
      const unsigned slot = unsigned(step) % Depth;
      __syncthreads();
      load(stages[slot], tile, step++, copy);
      __syncthreads();
      return slot;
    };
    struct Source {
      decltype(fill) take;
      int released = 0;
      __device__ __forceinline__ void release(bool) { ++released; }
    } source{fill};
    Feed<Stage, Depth, Source> feed(stages, source);
    feed.is_last_tile = !(next != tiles.end());
    work(tile, feed);
    HONE_TILE_CHECK(step == steps(tile) && source.released == step,
                    "a tile's work must take and release as many stages as it has steps");
  }
}

#endif

}  // namespace detail

/// The stages of pipeline `Loop`, as `stages(Loop)` is in a directive.
template <int Loop>
constexpr int stages = detail::depth_of(config::range_num_stages[Loop], config::range_multi_buffers[Loop]);

/// For a kernel that is declared `__launch_bounds__(hone::block_threads, 1)`, and does nothing after its
/// pipeline: the warps that only load give most of their registers to the workers.
struct LendRegisters {};

/// Runs the block's `tiles`. A tile has `steps(tile)` stages. `load(stage, tile, step, copy)` fills one, and
/// does nothing but call `copy(shared tile, tensor, {place})` for `Accesses`. `work(tile, feed)` is run by
/// the workers, and takes each with `feed.next()` and gives it back with `feed.release()`.
template <int Loop, int... Accesses, class Stage, int Depth, class Tiles, class Steps, class Load, class Work,
          class... Lend>
__device__ __forceinline__ void pipeline(Stage (&ring)[Depth], const Tiles& tiles, Steps steps, Load load,
                                         Work work, Lend... lend) {
  static_assert(Depth == stages<Loop>, "give a pipeline an array of hone::stages<Loop> stages");
  static_assert(sizeof...(Accesses) > 0, "name each access that fills it in hone::pipeline<Loop, ...>");
  (static_cast<void>(LendRegisters(lend)), ...);
  detail::run_pipeline<Loop, (sizeof...(Lend) > 0), Accesses...>(ring, tiles, steps, load, work);
}

}  // namespace hone
