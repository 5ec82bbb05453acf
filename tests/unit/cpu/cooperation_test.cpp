// Barriers, warps, clusters and grids: what they give, and how they fail.
#include <algorithm>
#include <numeric>

#include "kernels.h"

namespace hone::testing {
namespace {

using Words = std::vector<unsigned>;

/// Calls `check(kernel)` with the optimized kernel, which must have gangs, and with the debugger's.
template <class Check>
void in_both_forms(const std::string& text, const Check& check) {
  for (const bool is_debug : {false, true}) {
    CAPTURE(is_debug);
    CompileRequest request = make_request(text);
    if (is_debug) request.flags = {"-G"};
    const Kernel kernel(request);
    CHECK(kernel.has_gangs() == !is_debug);
    check(kernel);
  }
}

template <class Formula>
Words tabulate(unsigned count, const Formula& formula) {
  Words words(count);
  for (unsigned i = 0; i < count; ++i) words[i] = formula(i);
  return words;
}

TEST_CASE("barriers work in loops and called functions, in blocks of any shape") {
  in_both_forms(R"(
    __device__ __noinline__ unsigned rotate(unsigned* ring, unsigned t, unsigned size, unsigned value) {
      ring[t] = value;
      __syncthreads();
      value = ring[(t + 1) % size];
      __syncthreads();
      return value;
    }
    __global__ void kernel(unsigned* y, int turns) {
      extern __shared__ unsigned ring[];
      const unsigned size = blockDim.x * blockDim.y * blockDim.z;
      const unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      unsigned kept[4] = {block, block, block, block}, value = t;
      for (int i = 0; i < turns; ++i) {
        value = rotate(ring, t, size, value);
        kept[(t + i) % 4] += 1;
      }
      y[block * size + t] = value + 10000 * kept[t % 4];
    })",
                [](const Kernel& kernel) {
                  for (const std::array<std::uint32_t, 3> block : {std::array{1U, 1U, 1U},
                                                                   {1024U, 1U, 1U},
                                                                   {33U, 1U, 1U},
                                                                   {16U, 16U, 1U},
                                                                   {3U, 5U, 7U},
                                                                   {8U, 2U, 64U}}) {
                    Geometry geometry{.grid = {2, 3, 2}, .block = block};
                    const unsigned size = geometry.threads();
                    geometry.shared = 4 * size;
                    Words y(std::size_t{12} * size);
                    kernel(geometry, y.data(), 5);
                    CHECK(y == tabulate(12 * size,
                                        [&](unsigned i) { return (i + 5) % size + 10000 * (i / size + 2); }));
                  }
                });
}

TEST_CASE("a barrier counts and waits for only the threads that have not returned") {
  in_both_forms(
      R"(__global__ void kernel(unsigned* y, unsigned live) {
      const unsigned t = threadIdx.x;
      if (t >= live) return;
      const unsigned odd = __syncthreads_count(t % 2);
      const unsigned all = __syncthreads_and(t < live), not_all = __syncthreads_and(t != 3);
      const unsigned any = __syncthreads_or(t == 3), none = __syncthreads_or(t >= live);
      y[t] = odd << 4 | all << 3 | not_all << 2 | any << 1 | none;
    })",
      [](const Kernel& kernel) {
        for (const unsigned live : {128U, 64U, 45U, 4U}) {
          Words y(128);
          kernel(linear(1, 128), y.data(), live);
          CHECK(y == tabulate(128, [&](unsigned t) { return t < live ? live / 2 << 4 | 0b1010 : 0; }));
        }
      });
}

TEST_CASE("`__restrict__` does not hide from a thread what others do across a barrier") {
  const Kernel kernel(R"(__global__ void kernel(unsigned* __restrict__ y, unsigned* __restrict__ seen) {
    y += threadIdx.x;
    y[0] = 7;
    __syncthreads();
    seen[threadIdx.x] = y[1];
    __syncthreads();
    y[0] = 0;
  })");
  Words y(65, 7), seen(64);
  std::fill_n(y.begin(), 64, 1);
  kernel(linear(1, 64), y.data(), seen.data());
  CHECK(seen == Words(64, 7));
}

TEST_CASE("threads at different barriers are an error that names both") {
  in_both_forms(R"(__global__ void kernel(unsigned* y, unsigned split) {
      if (threadIdx.x < split) {
        __syncthreads();
      } else {
        __syncthreads();
      }
      y[threadIdx.x] = 1;
    })",
                [](const Kernel& kernel) {
                  Words y(64);
                  for (const unsigned split : {5U, 32U}) {
                    CHECK_ERROR(DeviceError, kernel(linear(4, 64), y.data(), split), "kernel.cu:3",
                                "kernel.cu:5", "thread (0, 0, 0)", "the same barrier");
                  }
                  CHECK(y == Words(64, 0));
                  kernel(linear(1, 64), y.data(), 64U);
                  CHECK(y == Words(64, 1));
                });
}

TEST_CASE("shuffles take the lanes that CUDA defines") {
  in_both_forms(R"(__global__ void kernel(unsigned* y, int by, int width) {
      const unsigned t = threadIdx.y * blockDim.x + threadIdx.x;
      y[t] = __shfl_sync(~0u, t, by, width);
      y[64 + t] = __shfl_up_sync(~0u, t, by, width);
      y[128 + t] = __shfl_down_sync(~0u, t, by, width);
      y[192 + t] = __shfl_xor_sync(~0u, t, by, width);
      y[256 + t] = unsigned(__shfl_down_sync(~0u, t + 0.25, 3) * 4);
    })",
                [](const Kernel& kernel) {
                  for (const unsigned row : {64U, 4U}) {
                    for (const auto [by, width] : {std::array{1U, 32U}, {9U, 8U}, {3U, 8U}, {16U, 32U}}) {
                      Words y(320);
                      kernel({.block = {row, 64 / row, 1}}, y.data(), by, width);
                      CHECK(y == tabulate(320, [&](unsigned i) {
                              const unsigned t = i % 64, first = t - t % width, end = first + width;
                              return std::array{first + by % width, t >= first + by ? t - by : t,
                                                t + by < end ? t + by : t, (t ^ by) < end ? t ^ by : t,
                                                4 * (t % 32 < 29 ? t + 3 : t) + 1}[i / 64];
                            }));
                    }
                  }
                });
}

TEST_CASE("votes, matches and reductions cover the lanes of their mask, in one warp of many") {
  in_both_forms(
      R"(__global__ void kernel(unsigned* y, unsigned mask) {
      const unsigned lane = threadIdx.x % 32;
      if (threadIdx.x / 32 == 1 && (mask >> lane & 1)) {
        unsigned* own = y + 8 * lane;
        own[0] = __ballot_sync(mask, lane % 2);
        own[1] = __all_sync(mask, mask >> lane & 1) + 2 * __any_sync(mask, lane == 40) + 4 * __uni_sync(mask, lane == 2);
        own[2] = __match_any_sync(mask, (long long)(lane % 2) << 40);
        int are_alike;
        own[3] = __match_all_sync(mask, 1.5f, &are_alike);
        own[4] = __reduce_add_sync(mask, lane) + are_alike;
        own[5] = __reduce_min_sync(mask, 1 - int(lane));
        own[6] = __reduce_or_sync(mask, 1u << lane);
        __syncwarp(mask);
        own[7] = __activemask();
      }
      __syncthreads();
    })",
      [](const Kernel& kernel) {
        for (const unsigned mask : {~0U, 0xFFFFU, 0x40A5001CU}) {
          Words y(256);
          kernel(linear(1, 96), y.data(), mask);
          const Words lanes = tabulate(32, [&](unsigned lane) { return (mask >> lane & 1) * lane; });
          CHECK(y == tabulate(256, [&](unsigned i) {
                  const unsigned lane = i / 8, odd = 0xAAAAAAAA;
                  return (mask >> lane & 1) * std::array{mask & odd,
                                                         1U,
                                                         mask & (lane % 2 != 0 ? odd : ~odd),
                                                         mask,
                                                         std::reduce(lanes.begin(), lanes.end()) + 1,
                                                         1 - std::ranges::max(lanes),
                                                         mask,
                                                         mask}[i % 8];
                }));
        }
      });
}

TEST_CASE("the halves of a warp may shuffle apart, and meet from different calls") {
  in_both_forms(R"(__global__ void kernel(unsigned* y) {
      unsigned value = threadIdx.x;
      if (threadIdx.x < 16) {
        value = __shfl_xor_sync(0xFFFF, value, 1);
        value = __shfl_xor_sync(~0u, value, 16) + 100;
      } else {
        value = __shfl_xor_sync(~0u, value, 16);
      }
      y[threadIdx.x] = value;
    })",
                [](const Kernel& kernel) {
                  Words y(32);
                  kernel(linear(1, 32), y.data());
                  CHECK(y == tabulate(32, [](unsigned t) { return t < 16 ? t + 116 : (t - 16) ^ 1; }));
                });
}

TEST_CASE("a lane that a mask names and that never comes is an error") {
  const Kernel kernel(R"(__global__ void kernel(unsigned* y) {
    if (threadIdx.x < 8) y[threadIdx.x] = __shfl_down_sync(~0u, threadIdx.x, 1);
    __syncthreads();
  })");
  Words y(32);
  CHECK_ERROR(DeviceError, kernel(linear(1, 32), y.data()), "kernel.cu:2: thread (0, 0, 0)", "0xffffffff",
              "thread (8, 0, 0)", "kernel.cu:3");
}

TEST_CASE("a warp moves in step through volatile shared memory") {
  in_both_forms(R"(__global__ void kernel(unsigned* y) {
      __shared__ volatile unsigned sums[32];
      const unsigned t = threadIdx.y * blockDim.x + threadIdx.x;
      unsigned own = 0;
      for (unsigned i = t; i < 1000; i += gridDim.x * 32) own += i * i;
      sums[t] = own;
      for (unsigned step = 16; step != 0; step /= 2) {
        if (t < step) sums[t] += sums[t + step];
      }
      if (t == 0) *y = sums[0];
    })",
                [](const Kernel& kernel) {
                  for (const unsigned row : {32U, 4U}) {
                    unsigned sum = 0;
                    kernel({.block = {row, 32 / row, 1}}, &sum);
                    CHECK(sum == 999 * 1000 * 1999 / 6);
                  }
                });
}

TEST_CASE("a warp comes together again after a loop that its lanes leave one by one") {
  in_both_forms(R"(__device__ __noinline__ void fold(volatile unsigned* sums, unsigned t, unsigned count) {
      for (unsigned step = count / 2; step != 0; step /= 2) {
        if (t < step) sums[t] += sums[t + step];
      }
    }
    __global__ void kernel(unsigned* y, unsigned count) {
      __shared__ unsigned sums[32], tickets, next;
      const unsigned t = threadIdx.x;
      tickets = next = 0;
      __syncthreads();
      if (t >= 32) return;
      unsigned old = 0, expected;
      do old = atomicCAS(&tickets, expected = old, old + 1);
      while (old != expected);
      while (atomicCAS(&next, 31 - t, 32 - t) != 31 - t) {}
      *(volatile unsigned*)(sums + t) = old;
      fold(sums, t, count);
      y[t] = *(volatile unsigned*)sums;
    })",
                [](const Kernel& kernel) {
                  for (const unsigned threads : {64U, 48U}) {
                    Words y(32);
                    kernel(linear(1, threads), y.data(), 32U);
                    CHECK(y == Words(32, 31 * 16));
                  }
                });
}

TEST_CASE("a thread may poll for what a later one writes, and hold a lock") {
  in_both_forms(R"(__global__ void kernel(unsigned* order, unsigned* lock, unsigned* count) {
      __shared__ unsigned next;
      if (threadIdx.x == 0) next = blockDim.x - 1;
      __syncthreads();
      while (atomicAdd(&next, 0) != threadIdx.x) {}
      order[blockIdx.x * blockDim.x + threadIdx.x] = atomicSub(&next, 1);
      for (bool is_done = false; !is_done;) {
        if (atomicCAS(lock, 0, 1) == 0) {
          __threadfence();
          *(volatile unsigned*)count += 1;
          __threadfence();
          atomicExch(lock, 0);
          is_done = true;
        }
      }
    })",
                [](const Kernel& kernel) {
                  Words order(512);
                  unsigned lock = 0, count = 0;
                  kernel(linear(8, 64), order.data(), &lock, &count);
                  CHECK(order == tabulate(512, [](unsigned i) { return i % 64; }));
                  CHECK(count == 512);
                });
}

TEST_CASE("polling is seen in a called function, and where one thread looks for all") {
  in_both_forms(
      R"(__device__ __noinline__ void lock(unsigned* mutex) { while (atomicCAS(mutex, 0, 1) != 0) {} }
    __global__ void kernel(unsigned* words) {
      __shared__ unsigned seen;
      lock(words);
      *(volatile unsigned*)(words + 1) += 1;
      atomicExch(words, 0);
      do {
        __syncthreads();
        if (threadIdx.x == 0) seen = atomicAdd(words + 1, 0);
        __syncthreads();
      } while (seen != gridDim.x * blockDim.x);
      if (threadIdx.x == 0) atomicAdd(words + 2, 1);
      for (unsigned state = 0; __syncthreads_and(state != gridDim.x);) {
        if (threadIdx.x == 0) state = *(volatile unsigned*)(words + 2);
      }
    })",
      [](const Kernel& kernel) {
        Words words(3);
        kernel(linear(12, 32), words.data());
        CHECK(words == Words{0, 384, 12});
      });
}

TEST_CASE("shared variables are never constructed, and the dynamic ones are all one") {
  const Kernel kernel(R"(struct Pair { unsigned most = 7, sum = 0; };
    struct Loud { unsigned word; __device__ Loud() { __trap(); } __device__ ~Loud() {} };
    __shared__ Loud outer;
    __global__ void kernel(unsigned* y) {
      __shared__ Pair pairs[8];
      __shared__ Loud louds[8];
      extern __shared__ unsigned words[];
      extern __shared__ float reals[];
      const unsigned t = threadIdx.x;
      words[t] = 1;
      reals[t] = 2.0f;
      outer.word = 3;
      pairs[t].sum = louds[t].word = t;
      y[t] = words[t] + pairs[t].sum + louds[t].word + outer.word;
    })");
  Words y(8);
  kernel(linear(1, 8, 32), y.data());
  CHECK(y == tabulate(8, [](unsigned t) { return 0x40000003 + 2 * t; }));
}

TEST_CASE("blocks that a GPU would hold at once may wait for each other unannounced") {
  const Kernel kernel(R"(__global__ void kernel(unsigned* arrived, unsigned* seen) {
    for (unsigned round = 1; round <= 3; ++round) {
      __syncthreads();
      if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < round * gridDim.x) {}
      }
    }
    if (threadIdx.x == 0) seen[blockIdx.x] = *arrived;
  })");
  for (const unsigned blocks : {2U, 264U}) {
    unsigned arrived = 0;
    Words seen(blocks);
    kernel(linear(blocks, 256), &arrived, seen.data());
    CHECK(seen == Words(blocks, 3 * blocks));
  }
}

TEST_CASE("a block that polls in vain ends when another fails") {
  const Kernel kernel(R"(__global__ void kernel(volatile unsigned* flag) {
    assert(blockIdx.x != 0);
    while (*flag == 0) {}
  })");
  unsigned flag = 0;
  CHECK_ERROR(DeviceError, kernel(linear(8, 32), &flag), "kernel.cu:2", "assert");
}

TEST_CASE("the blocks of a cluster reach each other's shared memory") {
  in_both_forms(R"(__global__ void kernel(unsigned* y) {
      __shared__ unsigned own[32];
      const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
      own[threadIdx.x] = block;
      __cluster_barrier_arrive();
      __cluster_barrier_wait();
      const unsigned next = (__clusterRelativeBlockRank() + 1) % __clusterSizeInBlocks();
      const auto* other = static_cast<unsigned*>(__cluster_map_shared_rank(own, next));
      y[block * 32 + threadIdx.x] = other[31 - threadIdx.x] + 100 * __cluster_query_shared_rank(other + 31);
      __cluster_barrier_arrive();
      __cluster_barrier_wait();
    })",
                [](const Kernel& kernel) {
                  Words y(256);
                  kernel({.grid = {4, 2, 1}, .block = {32, 1, 1}, .cluster = {2, 2, 1}}, y.data());
                  CHECK(y == tabulate(256, [](unsigned i) {
                          return std::array{101U, 204U, 103U, 206U, 305U, 0U, 307U, 2U}[i / 32];
                        }));
                });
  const Kernel fixed("__global__ void __cluster_dims__(2, 4) kernel() {}");
  CHECK(fixed.function->required_cluster == std::array{2U, 4U, 1U});
}

TEST_CASE("a cooperative grid waits as one, and any other says what it lacks") {
  in_both_forms(R"(__global__ void kernel(unsigned* y, int turns) {
      const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x;
      for (int turn = 0; turn < turns; ++turn) {
        const unsigned value = y[(i + 100) % all];
        __hone_grid_sync();
        y[i] = value;
        __hone_grid_sync();
      }
    })",
                [](const Kernel& kernel) {
                  Words y = tabulate(40 * 64, std::identity());
                  Geometry geometry = linear(40, 64);
                  CHECK_ERROR(DeviceError, kernel(geometry, y.data(), 3), "kernel.cu:5", "`cooperative`");
                  geometry.is_cooperative = true;
                  kernel(geometry, y.data(), 3);
                  CHECK(y == tabulate(40 * 64, [](unsigned i) { return (i + 300) % (40 * 64); }));
                });
}

}  // namespace
}  // namespace hone::testing
