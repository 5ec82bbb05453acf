// What each member of a group within a block sees. groups_test.cpp works the same answers out.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

struct Triple {
  int a, b, c;
};

// Answers go in rows, which have a column for each thread.
struct Answers {
  int* next;
  __device__ Answers& operator<<(int answer) {
    *next = answer;
    next += cg::this_thread_block().size();
    return *this;
  }
};

template <class Group>
__device__ void ask_any(Answers& out, const Group& g, int x) {
  out << g.thread_rank() << g.size();
  out << g.shfl(x, g.size() - 1) << (g.any(x % 16 == 0) != 0) << (g.all(x % 16 != 0) != 0);
  out << cg::reduce(g, x, cg::plus<int>()) << cg::reduce(g, x, cg::less<int>());
  out << cg::inclusive_scan(g, x) << cg::exclusive_scan(g, x) << cg::inclusive_scan(g, x, cg::greater<int>());
}

template <class Group>
__device__ void ask_lanes(Answers& out, const Group& g, int x) {
  ask_any(out, g, x);
  const cg::thread_group erased = g;
  erased.sync();
  out << erased.thread_rank() << erased.size();
  out << g.shfl_up(x, 1) << g.shfl_down(x, 3) << g.ballot(x & 1) << g.match_any(x % 3);
  int alike;
  out << g.match_all(x / 1000, alike) << (alike != 0) << g.match_all(x, alike) << (alike != 0);
  out << g.shfl(Triple{x, 2 * x, 3 * x}, 0).c << cg::reduce(g, x, [](int a, int b) { return a ^ b; });
  out << cg::invoke_one_broadcast(g, [](int size) { return 7 * size; }, g.size());
}

template <class Group>
__device__ void ask_place(Answers& out, const Group& g) {
  out << g.meta_group_rank() << g.meta_group_size();
}

template <class Tile>
__device__ void ask_tile(Answers& out, const Tile& tile, int x) {
  ask_place(out, tile);
  ask_lanes(out, tile, x);
  out << tile.shfl_xor(x, tile.size() - 1);
}

__global__ void tiles(int* answers, const int* values) {
  const cg::thread_block block = cg::this_thread_block();
  __shared__ int copied[256];
  cg::memcpy_async(block, copied, values, 101 * sizeof(int));
  cg::memcpy_async(block, copied + 101, 155, values + 101, 1000);
  cg::wait(block);
  const int x = copied[block.thread_rank()];
  Answers out{answers + block.thread_rank()};

  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  ask_tile(out, warp, x);
  ask_tile(out, cg::tiled_partition<8>(block), x);
  ask_tile(out, cg::tiled_partition<4>(warp), x);
  ask_tile(out, cg::tiled_partition<1>(block), x);

  const auto four_warps = cg::tiled_partition<128>(block);
  ask_place(out, four_warps);
  ask_any(out, four_warps, x);
  const auto two_warps = cg::tiled_partition<64>(four_warps);
  ask_place(out, two_warps);
  ask_any(out, two_warps, x);
}

__global__ void partitions(int* answers, const int* values) {
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const int x = values[block.thread_rank()];
  Answers out{answers + block.thread_rank()};

  const cg::coalesced_group by_parity = cg::binary_partition(warp, x & 1);
  ask_place(out, by_parity);
  ask_lanes(out, by_parity, x);
  const cg::coalesced_group by_label = cg::labeled_partition(warp, x % 5);
  out << by_label.meta_group_size();
  ask_lanes(out, by_label, x);
  const cg::coalesced_group four = cg::tiled_partition(by_parity, 4);
  ask_place(out, four);
  ask_lanes(out, four, x);

  const cg::thread_group eight = cg::tiled_partition(block, 8);
  const cg::thread_group two = cg::tiled_partition(eight, 2);
  out << eight.thread_rank() << eight.size() << two.thread_rank() << two.size();
  out << cg::this_thread().thread_rank() << cg::group_size(cg::this_thread());

  __shared__ int unions[8];
  __shared__ char bytes[8];
  cg::reduce_store_async(warp, &unions[warp.meta_group_rank()], 1 << x % 31, cg::bit_or<int>());
  cg::memcpy_async(block, bytes, reinterpret_cast<const char*>(values) + 1, 7);
  cg::wait_prior<0>(block);
  block.barrier_wait(block.barrier_arrive());
  out << unions[warp.meta_group_rank()] << bytes[4];
}
