// Kernels for products, gathers, splits and schedules.
#include <hone/tile.cuh>

/// s = a b^T, of a's rows in reverse order. Then z = s^T and y = s v.
#pragma hone option CORES = hone::Cores::plain
#pragma hone option BANDS = 1
#pragma hone option CHUNK = 16
#pragma hone let WARP_ROWS = CORES == hone::Cores::plain ? 32 : 16
#pragma hone let ROWS = 4 * WARP_ROWS * BANDS
#pragma hone tune indexing = "block_ptr", "tensor_descriptor"
#pragma hone let block_sizes = list(ROWS)
#pragma hone tiles a.shape[0]
#pragma hone shared 65536
template <hone::Cores CORES, int ROWS, int WARP_ROWS, int CHUNK>
__global__ void chain(const __grid_constant__ hone::Tiled<float, 0, 2, WARP_ROWS> y,
                      const __grid_constant__ hone::Tiled<__half, 1, 2, CHUNK> z,
                      const __grid_constant__ hone::Tiled<const __half, 2> a,
                      const __grid_constant__ hone::Tiled<const __half, 3, 2, 48> b,
                      const __grid_constant__ hone::Tiled<const __half, 4, 2, 48> v) {
  struct Storage {
    hone::SharedTile<__half, 48, 64> ring[hone::stages<0>];
    hone::SharedTile<__half, ROWS, 64> a;
    hone::SharedTile<__half, CHUNK, ROWS> buffers[2];
    hone::Panel<CORES, float> panels[4][1];
  };
  Storage& storage = hone::shared<Storage>();
  hone::prefetch(b, v);
  auto of_y = hone::outbox<32>(y, storage.panels[threadIdx.x / 32]);
  auto of_z = hone::outbox(z, storage.buffers);
  const int rows = a.shape[0];
  hone::pipeline<0, 3, 4>(
      storage.ring, hone::tiles(rows).map([](auto tile) { return tile.begin(0); }), [](int) { return 2; },
      [&](auto& stage, int, int step, auto& copy) {
        step == 0 ? copy(stage, b, {0, 0}) : copy(stage, v, {0, 0});
      },
      [&](int first, auto& feed) {
        hone::gather(storage.a, a, [&](int row) {
          return hone::Place<2>{{first + row < rows ? rows - 1 - first - row : rows, 0}};
        });
        hone::Fragment<CORES, ROWS, 48> s;
        hone::multiply<32>(s, storage.a, feed.next());
        hone::wait<0>(s);
        feed.release();
        hone::Backlog<decltype(s), decltype(of_z)> backlog(of_z);
        backlog.take(s, {0, first});
        backlog.send_chunk();

        hone::Operand<CORES, __half, ROWS, 48> weights;
        weights.set(s);
        hone::Fragment<CORES, ROWS, 48> sums = {};
        hone::add_weighted_rows(sums, weights, feed.next());
        hone::wait<0>(sums);
        feed.release();
        backlog.flush();
        hone::send(of_y, sums, {first, 0});
      });
}

/// x -> a x + b. Two of them in another order give another.
struct Affine {
  unsigned a, b;
};

/// y[tile][i] is what `steps` maps make of 1, where map `step` multiplies by 3 and adds `tile + i * step`.
#pragma hone option CLUSTER = 1
#pragma hone let block_sizes = [1, 1]
#pragma hone arg tiles = y.shape[0]
#pragma hone arg count = y.shape[1]
#pragma hone tiles tiles, groups
#pragma hone cluster CLUSTER
#pragma hone scratch items[tiles* groups * 1000]
#pragma hone scratch arrivals[tiles* CLUSTER] zeroed
__global__ void compose(unsigned* y, int tiles, int count, int steps, int groups, Affine* items,
                        unsigned* arrivals) {
  __shared__ Affine part[1000];
  const auto combine = [](Affine first, Affine then) {
    return Affine{then.a * first.a, then.a * first.b + then.b};
  };
  for (const auto tile : hone::tiles<hone::any_cluster>(tiles, groups)) {
    const hone::Split split{tile.begin(0), tile.begin(1), groups};
    const hone::Split::Share share = split.share(steps);
    for (int i = threadIdx.x; i < count; i += hone::workers) {
      part[i] = {1, 0};
      for (int step = share.first; step < share.first + share.count; ++step)
        part[i] = combine(part[i], {3, unsigned(split.tile + i * step)});
    }
    split.merge(
        part, count, items, 1000, arrivals, [](const auto& all, int i) { return all[i]; }, combine,
        [&](int i, Affine all) { y[split.tile * count + i] += all.a + all.b; });
  }
}

#pragma hone let block_sizes = [1]
#pragma hone let pid_type = "persistent_interleaved"
#pragma hone grid 3
#pragma hone block 128
#pragma hone arg count = y.size
__global__ void deal(int* y, int count) {
  for (const auto tile : hone::tiles(count).back_and_forth())
    tile.for_each([&](int i) { y[i] += blockIdx.x + 1; });
}
