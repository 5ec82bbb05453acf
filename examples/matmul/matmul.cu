// matmul(c, a, b[, bias]): c = activation(a b^T + bias), as in a linear layer. a is [m, k] and b is [n, k],
// of f32, f16, bf16 or fp8; c and bias may have others of those dtypes. Any strides will do for a, b and c,
// and rows of adjacent elements are fastest. A config gives the same bits in every run.
//
// A block computes the transpose of its tile, b a^T. Tensor cores take rows by 64 but columns by 8, so a tile
// can then be as low as a batch of tokens needs.
#include <hone/tile.cuh>
#include <type_traits>

#include "activation.cuh"

/// Sums a step's products apart, at most 128 columns at a time, and adds them in full precision.
template <int FIRST = 0, hone::Cores CORES, int M, int N, class Left, class Right>
__device__ __forceinline__ void add_apart(hone::Fragment<CORES, M, N>& sums, const Left& a, const Right& b) {
  hone::Fragment<CORES, M, (N - FIRST < 128 ? N - FIRST : 128)> part;
  hone::multiply(part, a, b, FIRST);
  hone::wait<0>(part);
#pragma unroll
  for (int i = 0; i < part.size; ++i)
    sums[i / part.in_band * sums.in_band + FIRST / 2 + i % part.in_band] += part[i];
  if constexpr (FIRST + 128 < N) add_apart<FIRST + 128>(sums, a, b);
}

// Both options trade accuracy for speed. Tensor cores keep 10 bits of an f32's fraction, and about 14 bits of
// a sum of fp8 products.
#pragma hone option tf32 = false
#pragma hone option fast_fp8 = false
#pragma hone option activation = "none"
#pragma hone let ACTIVATION = \
    activation == "relu" ? 1 : activation == "gelu" ? 2 : activation == "silu" ? 3 : 0
#pragma hone require ACTIVATION != 0 || activation == "none", "choose none, relu, gelu or silu"
#pragma hone require a.shape[1] == b.shape[1], "a must be [m, k], and b [n, k]"
#pragma hone require c.shape[0] == a.shape[0] && c.shape[1] == b.shape[0], "c must be [m, n]"
#pragma hone require bias.size == 0 || (bias.shape[-1] == n && bias.size == n), "bias must be [n]"
#pragma hone extent bias = n
#pragma hone output c
#pragma hone noalias c
#include "configs.cuh"
template <hone::Cores CORES, int ROWS, int COLUMNS, int ACROSS, int DOWN, bool IS_SPLIT, bool HAS_ONE_TILE,
          int STEP, int CHUNK, int BUFFERS, bool DEFERS, bool APART, int ACTIVATION, class Out, class T,
          class Index, class Bias = float>
__global__ void __launch_bounds__(hone::block_threads, 1)
    matmul(const __grid_constant__ hone::Tiled<Out, 2, 2, CHUNK> c,
           const __grid_constant__ hone::Tiled<const T, 0, 2, ROWS / ACROSS> a,
           const __grid_constant__ hone::Tiled<const T, 1, 2, COLUMNS / DOWN> b, Index m, Index n, Index k,
           int groups, float4* partials, unsigned* arrivals, const Bias* bias = nullptr) {
  static_assert(std::is_same_v<hone::Wide<T>, float> && std::is_same_v<hone::Wide<Out>, float>,
                "matmul takes f32, f16, bf16 and fp8");
  constexpr int depth = STEP / sizeof(T);
  constexpr bool is_async = CORES == hone::Cores::wgmma;
  struct Stage {
    hone::SharedTile<T, ROWS, depth> a;
    hone::SharedTile<T, COLUMNS, depth> b;
  };
  /// A block's sums in a split, which take the place of the stages. The padding keeps a column's writers out
  /// of each other's banks.
  struct Part {
    alignas(16) float sums[IS_SPLIT ? ROWS : 1][COLUMNS + 4];
  };
  using Buffer = hone::SharedTile<Out, CHUNK, COLUMNS>;
  struct ForManyTiles {
    Stage ring[hone::stages<0>];
    Buffer buffers[BUFFERS];
  };
  /// The results take the place of the stages.
  union ForOneTile {
    Stage ring[hone::stages<0>];
    Buffer buffers[BUFFERS];
  };
  hone::prefetch(b, a, c);
  auto& storage = hone::shared<std::conditional_t<HAS_ONE_TILE, ForOneTile, ForManyTiles>>();
  [[maybe_unused]] Part& own_part = hone::shared<Part>();

  struct Job {
    Index row, column;
    hone::Split split;
    hone::Split::Share steps;
  };
  const auto job_of = [&](auto tile) {
    const int steps = k / depth + (k % depth != 0);
    const Index row = tile.begin(0) + blockIdx.x % DOWN * ROWS,
                column = tile.begin(1) + blockIdx.x / DOWN % ACROSS * COLUMNS;
    const hone::Split split{int(row / ROWS * ((n - 1) / COLUMNS + 1) + column / COLUMNS), int(tile.begin(2)),
                            groups};
    Job job{row, column, split, {0, steps}};
    if constexpr (IS_SPLIT) job.steps = split.share(steps);
    return job;
  };

  const auto load = [&](Stage& stage, const Job& job, int step, auto& copy) {
    const Index along = Index(job.steps.first + step) * depth;
    copy.template to_cluster<DOWN>(stage.b, b, {job.column, along});
    copy.template to_cluster<ACROSS, DOWN>(stage.a, a, {job.row, along});
  };

  const auto finish = [](float sum) { return activate<Activation(ACTIVATION)>(sum); };
  using Sums = hone::Fragment<CORES, COLUMNS, ROWS>;
  auto outbox = hone::outbox(c, storage.buffers);
  outbox.detach();
  hone::Backlog<Sums, decltype(outbox)> backlog(outbox);

  const auto work = [&](const Job& job, auto& feed) {
    Sums sums;
    // Loaded first, so that they have arrived at the end. In a split, the first block adds them.
    float biases[sums.thread_rows];
#pragma unroll
    for (int i = 0; i < sums.thread_rows; ++i) {
      const int64_t column = int64_t{job.column} + sums.row(i);
      biases[i] = bias != nullptr && column < n && job.steps.first == 0 ? float(bias[column]) : 0;
    }
    sums.for_each([](float& sum, int, int) { sum = 0; });
    hone::pin(sums);
    hone::range<0>(job.steps.count, [&](int step) {
      const Stage& stage = feed.next(is_async);
      if constexpr (APART) {
        add_apart(sums, stage.b, stage.a);
      } else {
        hone::multiply_add(sums, stage.b, stage.a);
        // wgmma's product of this step is queued before the last one's is waited for.
        hone::wait<1>(sums);
      }
      if (!is_async || APART || step > 0) feed.release(!is_async);
      if constexpr (DEFERS) backlog.send_chunk();
    });
    if constexpr (DEFERS) backlog.flush();
    hone::wait<0>(sums);
    if (is_async && !APART && job.steps.count > 0) feed.release(false);

    if constexpr (IS_SPLIT) {
      hone::sync_workers();
      sums.for_each(
          [&](float sum, int own, int row) { own_part.sums[row][sums.row(own)] = sum + biases[own]; });
      constexpr int in_row = COLUMNS / 4;
      job.split.template merge<(ROWS * COLUMNS >= 8192 ? 4 : 1)>(
          own_part, int(min(Index(ROWS), m - job.row)) * in_row, partials, ROWS * in_row, arrivals,
          [](const Part& part, int i) {
            return reinterpret_cast<const float4&>(part.sums[i / in_row][i % in_row * 4]);
          },
          [](float4 x, float4 y) { return float4{x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w}; },
          [&](int i, float4 x) {
            hone::store(c, {job.row + i / in_row, int64_t{job.column} + i % in_row * 4},
                        {{finish(x.x), finish(x.y), finish(x.z), finish(x.w)}});
          });
    } else {
      sums.for_each([&](float& sum, int own, int) { sum = finish(sum + biases[own]); });
      backlog.take(sums, {job.row, job.column});
      if (!DEFERS || feed.is_last_tile) backlog.flush();
    }
  };

  constexpr int sharers = IS_SPLIT ? hone::any_cluster : ACROSS * DOWN;
  hone::pipeline<0, 0, 1>(
      storage.ring, hone::tiles<sharers>(m, n, groups).map(job_of),
      [](const Job& job) { return job.steps.count; }, load, work, hone::LendRegisters());
}
