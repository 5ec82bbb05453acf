// A single-pass scan with decoupled look-back: the first warp polls the 32 tiles before its own.
enum Status : unsigned { kEmpty = 0, kAggregate = 1, kPrefix = 2 };
constexpr int kThreads = 128, kItems = 4;

__device__ inline void publish(unsigned long long* slot, Status status, unsigned value) {
  atomicExch(slot, (unsigned long long)status << 32 | value);
}

__device__ unsigned sum_before(const volatile unsigned long long* slots, int tile) {
  unsigned total = 0;
  for (int other = tile - 1 - (int)threadIdx.x;; other -= 32) {
    unsigned long long word;
    do {
      word = other >= 0 ? slots[other] : (unsigned long long)kPrefix << 32;
    } while (__any_sync(~0u, word >> 32 == kEmpty));

    const unsigned complete = __ballot_sync(~0u, word >> 32 == kPrefix);
    unsigned part = complete == 0 || threadIdx.x < __ffs(complete) ? (unsigned)word : 0;
    for (int m = 16; m; m >>= 1) part += __shfl_xor_sync(~0u, part, m);
    total += part;
    if (complete) return total;
  }
}

__global__ void look_back(unsigned* out, const unsigned* in, unsigned long long* slots, int* next_tile,
                          int n) {
  __shared__ int tile;
  __shared__ unsigned sums[kThreads], before;
  if (threadIdx.x == 0) tile = atomicAdd(next_tile, 1);
  __syncthreads();

  const int first = (tile * kThreads + threadIdx.x) * kItems;
  unsigned items[kItems], own = 0;
  for (int k = 0; k < kItems; k++) items[k] = own += first + k < n ? in[first + k] : 0;

  sums[threadIdx.x] = own;
  for (int d = 1; d < kThreads; d *= 2) {
    __syncthreads();
    const unsigned left = threadIdx.x >= d ? sums[threadIdx.x - d] : 0;
    __syncthreads();
    sums[threadIdx.x] += left;
  }
  __syncthreads();

  if (threadIdx.x < 32) {
    if (threadIdx.x == 0) publish(slots + tile, kAggregate, sums[kThreads - 1]);
    const unsigned prefix = sum_before(slots, tile);
    if (threadIdx.x == 0) {
      publish(slots + tile, kPrefix, prefix + sums[kThreads - 1]);
      before = prefix;
    }
  }
  __syncthreads();

  for (int k = 0; k < kItems; k++)
    if (first + k < n) out[first + k] = before + sums[threadIdx.x] - own + items[k];
}
