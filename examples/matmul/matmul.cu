// matmul(c, a, b): c = a b^T, as in a linear layer. a is [m, k] and b is [n, k], of f32, f16, bf16 or fp8;
// c may have another of those dtypes. Any strides will do, and rows of adjacent elements are fastest.
#include "../common/products.cuh"

/// A step multiplies 128 bytes of each row.
template <class T, int ROWS, int COLUMNS>
struct Stage {
  hone::SharedTile<T, ROWS, 128 / sizeof(T)> a;
  hone::SharedTile<T, COLUMNS, 128 / sizeof(T)> b;
};

/// Sums a step's products apart, 128 columns at a time, and adds them in full precision.
template <int COLUMNS, class Stage>
__device__ __forceinline__ void add_apart(Fragment<COLUMNS>& sums, const Stage& stage) {
#if WGMMA
  constexpr int width = COLUMNS < 128 ? COLUMNS : 128;
#pragma unroll
  for (int first = 0; first < COLUMNS; first += width) {
    Fragment<width> part;
    multiply_add(part, stage.a, stage.b, first, false);
    wait<0>(part);
#pragma unroll
    for (int i = 0; i < part.size; ++i) sums[first / 2 + i] += part[i];
  }
#endif
}

// Both options trade accuracy for speed. Tensor cores keep 10 bits of an f32's fraction, and about 14 bits of
// a sum of fp8 products.
#pragma hone option tf32 = false
#pragma hone option fast_fp8 = false
#pragma hone let macro WGMMA = device.cc == 90 && (sizeof(T) < 4 || tf32)
#pragma hone let APART = WGMMA && sizeof(T) == 1 && !fast_fp8

// A tile belongs to a cluster, whose blocks split its rows and share its part of b.
#pragma hone tune indexing = "block_ptr", "tensor_descriptor"
#pragma hone tune range_warp_specializes[0] = false, true
#pragma hone tune CLUSTER = 1, 2
#pragma hone tune block_sizes[0] = 128, 64, 256
#pragma hone tune block_sizes[1] = 128, 256, 64
#pragma hone tune num_stages = 3, 2, 4, 6
#pragma hone tune pid_type = "flat", "persistent_interleaved"
#pragma hone tune l2_groupings[0] = 8, 4
#pragma hone let ROWS = block_sizes[0] / CLUSTER
#pragma hone let COLUMNS = block_sizes[1]
#pragma hone let WARP_ROWS = WGMMA ? 16 : 32
#pragma hone let num_warps = ROWS / WARP_ROWS
#pragma hone let TMA = indexing[0] == "tensor_descriptor"

#pragma hone require a.shape[1] == b.shape[1] && c.shape[0] == a.shape[0] && c.shape[1] == b.shape[0]
#pragma hone require TMA == (range_warp_specializes[0] == true) && (TMA ? WGMMA : CLUSTER == 1)
#pragma hone require ROWS == 128 || (ROWS == 64 && CLUSTER == 1)
#pragma hone require COLUMNS * sizeof(Out) >= 128 && (WGMMA ? COLUMNS >= 128 : COLUMNS <= 128)
#pragma hone require device.cpu ? num_stages == 2 : num_stages <= 3 || TMA
#pragma hone require stages(0) >= (TMA ? 3 : 2)
#pragma hone require TMA || pid_type == "flat"
#pragma hone require l2_groupings[0] == 8 || (pid_type != "flat" && ROWS == 128)

#pragma hone arg m = a.shape[0]
#pragma hone arg n = b.shape[0]
#pragma hone arg k = a.shape[1]
#pragma hone tiles m, n
#pragma hone cluster CLUSTER
#pragma hone shared 128 * (stages(0) * (ROWS + COLUMNS) + 2 * ROWS)
#pragma hone output c
template <int CLUSTER, int ROWS, int COLUMNS, int WARP_ROWS, bool APART, class Out, class T, class Index>
__global__ void __launch_bounds__(hone::block_threads, 1)
    matmul(const __grid_constant__ hone::Tiled<Out, 2, 2, WARP_ROWS> c,
           const __grid_constant__ hone::Tiled<const T, 0, 2, ROWS> a,
           const __grid_constant__ hone::Tiled<const T, 1, 2, COLUMNS / CLUSTER> b, Index m, Index n,
           Index k) {
  static_assert(std::is_same_v<hone::Wide<T>, float> && std::is_same_v<hone::Wide<Out>, float>,
                "matmul takes f32, f16, bf16 and fp8");
  struct Storage {
    Stage<T, ROWS, COLUMNS> ring[hone::stages<0>];
    Panel<Out> panels[hone::workers / 32][2];
  };
  Storage& storage = hone::shared<Storage>();
  constexpr int depth = 128 / sizeof(T);
  const int steps = k / depth + (k % depth != 0);
  const auto first_row = [](auto tile) { return int64_t{tile.begin(0)} + blockIdx.x % CLUSTER * ROWS; };

  const auto load = [&](auto& stage, auto tile, int step, auto& copy) {
    copy(stage.a, a, {first_row(tile), Index(step) * depth});
    copy.to_cluster(stage.b, b, {tile.begin(1), Index(step) * depth});
  };

  auto outbox = hone::outbox<32>(c, storage.panels[threadIdx.x / 32 % (hone::workers / 32)]);
  const auto work = [&](auto tile, auto& feed) {
    Fragment<COLUMNS> sums = {};
    pin(sums);
    hone::range<0>(steps, [&](int step) {
      const auto& stage = feed.next();
      if constexpr (APART) {
        add_apart(sums, stage);
        feed.release(products_use_threads);
      } else {
        // This step's product is queued before the last one's is waited for.
        multiply_add(sums, stage.a, stage.b, 0);
        wait<1>(sums);
        if (step > 0) feed.release(products_use_threads);
      }
    });
    if constexpr (!APART) {
      wait<0>(sums);
      if (steps > 0) feed.release(products_use_threads);
    }
    send<Out>(outbox, sums, {first_row(tile) + warp_row(), tile.begin(1)});
  };

  hone::pipeline<0, 0, 1>(
      storage.ring, hone::tiles<CLUSTER>(m, n), [&](auto) { return steps; }, load, work,
      hone::LendRegisters());
}
