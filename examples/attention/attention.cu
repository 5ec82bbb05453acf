// attention(o, q, k, v): o = softmax(q k^T / sqrt(dim)) v, on [batch, heads, length, dim] tensors of f32, f16
// or bf16, with dim 64 or 128. k and v may have another length than q. With `causal`, query i sees keys 0 to
// i.
//
// A block takes a tile of queries, and holds them in registers. One pipeline brings it those queries, then
// the keys and values in the order of use: k0, k1, v0, k2, v1 and so on. So the tensor cores multiply one
// tile's weights by its values while the threads make the next tile's weights.
#include "online_softmax.cuh"

#pragma hone option causal = false
#pragma hone option use_exp2 = true
#pragma hone let macro WGMMA = device.cc == 90 && sizeof(T) == 2

// A tile is block_sizes[0] queries of one head, and a step block_sizes[2] keys.
#pragma hone tune indexing = "block_ptr", "tensor_descriptor"
#pragma hone tune range_warp_specializes[0] = false, true
#pragma hone tune block_sizes[0] = 128, 64
#pragma hone tune block_sizes[1] = 1
#pragma hone tune block_sizes[2] = 64, 128, 32
#pragma hone tune num_stages = 4, 2, 6
#pragma hone tune pid_type = "flat", "persistent_interleaved"
#pragma hone let DIM = q.shape[3]
#pragma hone let QUERIES = block_sizes[0]
#pragma hone let KEYS = block_sizes[2]
#pragma hone let WARP_ROWS = WGMMA ? 16 : 32
#pragma hone let num_warps = QUERIES / WARP_ROWS
#pragma hone let TMA = indexing[0] == "tensor_descriptor"

#pragma hone require DIM == 64 || DIM == 128
#pragma hone require k.shape[0] == q.shape[0] && k.shape[1] == q.shape[1] && k.shape[3] == DIM
#pragma hone require v.shape[0] == q.shape[0] && v.shape[1] == q.shape[1] && v.shape[3] == DIM
#pragma hone require o.shape[0] == q.shape[0] && o.shape[1] == q.shape[1] && o.shape[3] == DIM
#pragma hone require o.shape[2] == q.shape[2] && v.shape[2] == k.shape[2] && (k.shape[2] > 0 || o.size == 0)
#pragma hone require TMA == (range_warp_specializes[0] == true) && (WGMMA || !TMA)
#pragma hone require block_sizes[1] == 1 && WGMMA == (KEYS > 32)
#pragma hone require QUERIES % (WGMMA ? 64 : 32) == 0 && KEYS % WARP_ROWS == 0
#pragma hone require WGMMA ? stages(0) >= 4 : stages(0) == 2
#pragma hone require TMA || (pid_type == "flat" && num_stages <= 4)

#pragma hone arg queries = q.shape[2]
#pragma hone arg keys = k.shape[2]
#pragma hone arg heads = q.shape[1]
#pragma hone arg all_heads = q.shape[0] * q.shape[1]
#pragma hone tiles queries, all_heads
#pragma hone shared stages(0) * KEYS * sizeof(T) * DIM + 256 * QUERIES
#pragma hone output o
template <bool causal, bool use_exp2, int DIM, int QUERIES, int KEYS, int WARP_ROWS, class T>
__global__ void __launch_bounds__(hone::block_threads, 1)
    attention(const __grid_constant__ hone::Tiled<T, 3, 4, WARP_ROWS> o,
              const __grid_constant__ hone::Tiled<const T, 0, 4, KEYS> q,
              const __grid_constant__ hone::Tiled<const T, 1, 4, KEYS> k,
              const __grid_constant__ hone::Tiled<const T, 2, 4, KEYS> v, int queries, int keys, int heads,
              int all_heads) {
  static_assert(std::is_same_v<hone::Wide<T>, float> && sizeof(T) >= 2, "attention takes f32, f16 and bf16");
  struct Storage {
    hone::SharedTile<T, KEYS, DIM> ring[hone::stages<0>];
    Panel<T> panels[hone::workers / 32][2];
  };
  Storage& storage = hone::shared<Storage>();
  constexpr int query_steps = (QUERIES + KEYS - 1) / KEYS;

  // Later queries have more keys to see, so with `causal` they go first.
  const auto first_query = [&](auto tile) {
    return causal ? (queries - 1) / QUERIES * QUERIES - tile.begin(0) : tile.begin(0);
  };
  const auto key_tiles = [&](auto tile) {
    return min(keys - 1, causal ? first_query(tile) + (QUERIES - 1) : keys) / KEYS + 1;
  };
  const auto steps = [&](auto tile) { return query_steps + 2 * key_tiles(tile); };

  const auto load = [&](auto& stage, auto tile, int step, auto& copy) {
    const int batch = tile.begin(1) / heads, head = tile.begin(1) % heads, turn = step - query_steps;
    if (turn < 0) {
      copy(stage, q, {batch, head, first_query(tile) + step * KEYS, 0});
    } else if (turn == 0 || (turn % 2 == 1 && step + 1 < steps(tile))) {
      copy(stage, k, {batch, head, (turn + 1) / 2 * KEYS, 0});
    } else {
      copy(stage, v, {batch, head, (turn - 1) / 2 * KEYS, 0});
    }
  };

  auto outbox = hone::outbox<32>(o, storage.panels[threadIdx.x / 32 % (hone::workers / 32)]);
  const auto work = [&](auto tile, auto& feed) {
    const int own_query = first_query(tile) + warp_row();
    Operand<T, DIM> query;
#pragma unroll
    for (int step = 0; step < query_steps; ++step) {
      const auto& stage = feed.next();
      if (query_steps == 1 || step == warp_row() / KEYS) set(query, stage, warp_row() % KEYS);
      feed.release();
    }

    OnlineSoftmax<DIM, use_exp2> softmax;
    const auto weigh = [&](Fragment<KEYS>& scores, int first_key) {
      if (keys - first_key < KEYS || (causal && first_key + (KEYS - 1) > first_query(tile))) {
        UNROLL
        for (int i = 0; i < scores.size; ++i) {
          const int last = causal ? min(keys - 1, own_query + row_of(i)) : keys - 1;
          if (column_of(i) > last - first_key) scores[i] = -INFINITY;
        }
      }
      softmax.weigh(scores);
    };

    Fragment<KEYS> scores;
    multiply(scores, query, feed.next());
    wait<0>(scores);
    feed.release(products_use_threads);
    weigh(scores, 0);
    Operand<T, KEYS> weights;
    set(weights, scores);

    Fragment<DIM> sums = {};
    const auto* ahead = &feed.next();
    hone::range<0>(key_tiles(tile) - 1, [&](int earlier) {
      multiply(scores, query, *ahead);
      softmax.rescale(sums);
      multiply_add(sums, weights, feed.next());
      wait<1>(scores);
      feed.release(products_use_threads);
      weigh(scores, (earlier + 1) * KEYS);
      // Waiting for a stage here also keeps ptxas from moving the next wait ahead of the softmax.
      pin(scores);
      ahead = &feed.next();
      wait<0>(sums);
      feed.release(products_use_threads);
      set(weights, scores);
    });
    softmax.rescale(sums);
    multiply_add(sums, weights, *ahead);
    wait<0>(sums);
    feed.release(products_use_threads);

    softmax.normalize(sums);
    send<T>(outbox, sums, {tile.begin(1) / heads, tile.begin(1) % heads, own_query, 0});
  };

  hone::pipeline<0, 0, 1, 2>(storage.ring, hone::tiles(queries, all_heads), steps, load, work,
                             hone::LendRegisters());
}
