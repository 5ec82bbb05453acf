// A work-efficient exclusive scan of 512 values for each block, padded against bank conflicts.
#define SPAN 512
#define PAD(i) ((i) + ((i) >> 5))

__global__ void blelloch(unsigned* data, unsigned* totals, int n) {
  __shared__ unsigned tree[PAD(SPAN)];
  const int t = threadIdx.x, base = blockIdx.x * SPAN;
  const int lo = t, hi = t + SPAN / 2;
  tree[PAD(lo)] = base + lo < n ? data[base + lo] : 0;
  tree[PAD(hi)] = base + hi < n ? data[base + hi] : 0;

  int step = 1;
  for (int active = SPAN / 2; active > 0; active >>= 1, step <<= 1) {
    __syncthreads();
    if (t < active) {
      int right = step * (2 * t + 2) - 1;
      tree[PAD(right)] += tree[PAD(right - step)];
    }
  }
  if (t == 0) {
    totals[blockIdx.x] = tree[PAD(SPAN - 1)];
    tree[PAD(SPAN - 1)] = 0;
  }
  for (int active = 1; active < SPAN; active <<= 1) {
    step >>= 1;
    __syncthreads();
    if (t < active) {
      int right = step * (2 * t + 2) - 1;
      unsigned carry = tree[PAD(right - step)];
      tree[PAD(right - step)] = tree[PAD(right)];
      tree[PAD(right)] += carry;
    }
  }
  __syncthreads();

  if (base + lo < n) data[base + lo] = tree[PAD(lo)];
  if (base + hi < n) data[base + hi] = tree[PAD(hi)];
}

__global__ void add_offsets(unsigned* data, const unsigned* offsets, int n) {
  __shared__ unsigned offset;
  if (threadIdx.x == 0) offset = offsets[blockIdx.x];
  __syncthreads();
  int i = blockIdx.x * SPAN + threadIdx.x;
  if (i < n) data[i] += offset;
}
