// attention(o, q, k, v): o = softmax(q k^T / sqrt(dim)) v, on [batch, heads, length, dim] tensors of f32, f16
// or bf16, where dim must be a multiple of 32 up to 256. k and v may have another length than q, and fewer
// heads: each then serves an equal group of adjacent heads of q. With `causal`, query i sees keys 0 to i. A
// config gives the same bits in every run.
//
// A block takes a tile of queries, and one pipeline brings it keys and values in the order of use. With wgmma
// that is k0, k1, v0, k2, v1 and so on. So the tensor cores multiply one tile's weights by its values while
// the threads make the next tile's weights.
#include "online_softmax.cuh"
#include "schedule.cuh"

#include <type_traits>

#pragma hone option causal = false
#pragma hone option use_exp2 = true
#pragma hone require DIM % 32 == 0 && DIM >= 32 && DIM <= 256, "dim must be a multiple of 32 up to 256"
#pragma hone require k.shape[0] == q.shape[0] && k.shape[3] == DIM, "k must have the batch and dim of q"
#pragma hone require k.shape[1] * GROUP == q.shape[1], "the heads of k must divide those of q"
#pragma hone require k.shape[2] != 0 || o.size == 0, "there must be a key"
#pragma hone require v.shape[0] == k.shape[0] && v.shape[1] == k.shape[1], "v must have the shape of k"
#pragma hone require v.shape[2] == k.shape[2] && v.shape[3] == k.shape[3], "v must have the shape of k"
#pragma hone require o.shape[0] == q.shape[0] && o.shape[1] == q.shape[1], "o must have the shape of q"
#pragma hone require o.shape[2] == q.shape[2] && o.shape[3] == q.shape[3], "o must have the shape of q"
#pragma hone require max(q.shape[2] * q.shape[1], k.shape[2]) <= 1 << 30
#pragma hone output o
#pragma hone noalias o
#include "configs.cuh"
template <bool causal, bool use_exp2, hone::Cores CORES, bool PACKED, bool IS_HELD, int DIM, int WIDTH,
          int QUERIES, int KEYS, int WARP_ROWS, int PANELS, class T>
__global__ void __launch_bounds__(hone::block_threads, 1)
    attention(const __grid_constant__ hone::Tiled<T, 3, 4, WARP_ROWS> o,
              const __grid_constant__ hone::Tiled<const T, 0, 4, KEYS> q,
              const __grid_constant__ hone::Tiled<const T, 1, 4, KEYS> k,
              const __grid_constant__ hone::Tiled<const T, 2, 4, KEYS> v, int pack, int run, int tiles,
              int groups, Partial* partials, unsigned* arrivals) {
  static_assert(std::is_same_v<hone::Wide<T>, float> && sizeof(T) >= 2, "attention takes f32, f16 and bf16");
  using Scores = hone::Fragment<CORES, QUERIES, KEYS>;
  using Sums = hone::Fragment<CORES, QUERIES, DIM>;
  using Softmax = OnlineSoftmax<Sums, DIM, use_exp2>;
  /// A block's results, in a split. The padding keeps their writers out of each other's banks.
  struct Part {
    alignas(16) float sums[PACKED ? QUERIES : 1][DIM + 8];
    float top[QUERIES], weight[QUERIES];
  };
  union Storage {
    struct {
      hone::SharedTile<T, KEYS, WIDTH> ring[hone::stages<0>];
      hone::SharedTile<T, IS_HELD ? 8 : QUERIES, WIDTH> queries;
      hone::Panel<CORES, T> panels[hone::workers / 32][PANELS];
    } queues;
    Part part;
  };
  hone::prefetch(k, v, q, o);
  Storage& storage = hone::shared<Storage>();
  constexpr bool is_async = CORES == hone::Cores::wgmma;
  constexpr int query_steps = IS_HELD ? (QUERIES + KEYS - 1) / KEYS : 0;
  if constexpr (!PACKED) pack = 1;
  const int rows = q.shape[2] * pack, keys = k.shape[2];

  const auto job_of = [&](auto tile) {
    const int heads = q.shape[1], in_sheet = (rows - 1) / QUERIES + 1;
    const auto [sheet, place] = locate(tile.begin(0), tiles / in_sheet, in_sheet, run);
    const int head = sheet % (heads / pack) * pack,
              last_query = (min(rows, (place + 1) * QUERIES) - 1) / pack;
    const int key_tiles = min(keys - 1, causal ? last_query : keys) / KEYS + 1;
    const hone::Split split{tile.begin(0), tile.begin(1), groups};
    Job job{sheet / (heads / pack), head,  head / (heads / int(k.shape[1])),
            place * QUERIES,        split, {0, key_tiles}};
    if constexpr (PACKED) job.keys = split.share(key_tiles);
    return job;
  };
  const auto place_of = [&](const Job& job, int row, int column = 0) {
    return hone::Place<4>{
        {job.batch, job.first_head + (job.first_row + row) % pack, (job.first_row + row) / pack, column}};
  };

  const auto steps = [](const Job& job) { return query_steps + 2 * job.keys.count; };
  const auto load = [&](auto& stage, const Job& job, int step, auto& copy) {
    const int turn = step - query_steps, is_last = step + 1 == steps(job);
    if (turn < 0) {
      copy(stage, q, {job.batch, job.first_head, job.first_row + step * KEYS, 0});
    } else if (is_async ? turn == 0 || (turn % 2 == 1 && !is_last) : turn % 2 == 0) {
      copy(stage, k, {job.batch, job.key_head, (job.keys.first + (turn + 1) / 2) * KEYS, 0});
    } else {
      copy(stage, v, {job.batch, job.key_head, (job.keys.first + (turn - 1) / 2) * KEYS, 0});
    }
  };

  const hone::Turns<is_async> turns;
  /// Adds up the values, each by its weight for `queries`.
  const auto attend = [&](const Job& job, auto& feed, const auto& queries, Softmax& softmax, Sums& sums) {
    Scores scores;
    hone::Operand<CORES, T, QUERIES, KEYS> weights;
    const auto weigh = [&](int step) {
      const int first_key = (job.keys.first + step) * KEYS;
      if (keys - first_key < KEYS || (causal && first_key + (KEYS - 1) > job.first_row / pack)) {
        scores.for_each([&](float& score, int own, int key) {
          const int last = causal ? min(keys - 1, (job.first_row + Scores::row(own)) / pack) : keys - 1;
          if (key > last - first_key) score = -INFINITY;
        });
      }
      softmax.weigh(scores);
    };

    if constexpr (!is_async) {
      hone::range<0>(job.keys.count, [&](int step) {
        hone::multiply<DIM>(scores, queries, feed.next(false));
        feed.release();
        const auto& values = feed.next(false);
        weigh(step);
        softmax.rescale(sums);
        weights.set(scores);
        hone::add_weighted_rows(sums, weights, values);
        feed.release();
      });
    } else if (job.keys.count > 0) {
      hone::multiply<DIM>(scores, queries, feed.next());
      hone::wait<0>(scores);
      feed.release(false);
      weigh(0);
      weights.set(scores);
      const auto* ahead = &feed.next();
      hone::range<0>(job.keys.count - 1, [&](int earlier) {
        turns.take();
        hone::multiply<DIM>(scores, queries, *ahead);
        softmax.rescale(sums);
        hone::add_weighted_rows(sums, weights, feed.next());
        turns.pass();
        hone::wait<1>(scores);
        feed.release(false);
        weigh(earlier + 1);
        // Waiting for a stage here also keeps ptxas from moving the next wait ahead of the softmax.
        hone::pin(scores);
        ahead = &feed.next();
        hone::wait<0>(sums);
        feed.release(false);
        weights.set(scores);
      });
      softmax.rescale(sums);
      hone::add_weighted_rows(sums, weights, *ahead);
      hone::wait<0>(sums);
      feed.release(false);
    }
  };

  const auto merge = [&](const Job& job, const Softmax& softmax, Sums& sums) {
    hone::sync_workers();
    sums.for_each([&](float sum, int own, int column) { storage.part.sums[Sums::row(own)][column] = sum; });
#pragma unroll
    for (int own = 0; own < Sums::thread_rows; ++own) {
      storage.part.top[Sums::row(own)] = softmax.top(own);
      storage.part.weight[Sums::row(own)] = softmax.weight(own);
    }
    constexpr int in_row = DIM / 4;
    const auto read = [](const Part& part, int i) {
      const float4 four = reinterpret_cast<const float4&>(part.sums[i / in_row][i % in_row * 4]);
      return Partial{{four.x, four.y, four.z, four.w}, part.top[i / in_row], part.weight[i / in_row]};
    };
    job.split.merge(
        storage.part, min(QUERIES, rows - job.first_row) * in_row, partials, QUERIES * in_row, arrivals, read,
        [](const Partial& a, const Partial& b) { return Softmax::combine(a, b); },
        [&](int i, const Partial& all) {
          const float by = __fdividef(1, all.weight);
          hone::store(o, place_of(job, i / in_row, i % in_row * 4).at,
                      {{all.sums[0] * by, all.sums[1] * by, all.sums[2] * by, all.sums[3] * by}});
        });
  };

  auto outbox = hone::outbox<32>(o, storage.queues.panels[threadIdx.x / 32 % (hone::workers / 32)]);
  outbox.detach();
  const auto work = [&](const Job& job, auto& feed) {
    Softmax softmax;
    Sums sums = {};
    if constexpr (IS_HELD) {
      hone::Operand<CORES, T, QUERIES, DIM> queries = {};
#pragma unroll
      for (int step = 0; step < query_steps; ++step) {
        queries.set(feed.next(), step * KEYS);
        feed.release();
      }
      attend(job, feed, queries, softmax, sums);
    } else {
      hone::gather(storage.queues.queries, q, [&](int row) { return place_of(job, row); });
      attend(job, feed, storage.queues.queries, softmax, sums);
    }
    if constexpr (PACKED) {
      merge(job, softmax, sums);
    } else {
      softmax.normalize(sums);
      hone::send(outbox, sums, place_of(job, 0).at);
    }
  };

  hone::pipeline<0, 0, 1, 2>(
      storage.queues.ring,
      hone::tiles<PACKED ? hone::any_cluster : 1>(tiles, groups).back_and_forth(causal).map(job_of), steps,
      load, work, hone::LendRegisters());
}
