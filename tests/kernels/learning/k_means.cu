// Assigns points to centres, and sums each centre's points. The phases share one piece of shared memory.
constexpr int K = 6;

struct Sum {
  float x, y;
  int count;
};

__global__ void k_means(float* sums, int* moved, signed char* labels, const float* points,
                        const float* centres, int n) {
  __shared__ union {
    float2 centres[K];
    Sum sums[K];
  } smem;
  __shared__ bool changed;
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  if (t < 2 * K) reinterpret_cast<float*>(smem.centres)[t] = centres[t];
  changed = false;
  __syncthreads();

  float2 p;
  int nearest;
  if (i < n) {
    p = reinterpret_cast<const float2*>(points)[i];
    float least = 1e30f;
    for (int k = 0; k < K; k++) {
      const float d = hypotf(p.x - smem.centres[k].x, p.y - smem.centres[k].y);
      if (d < least) least = d, nearest = k;
    }
    if (labels[i] != nearest) changed = true;
    labels[i] = nearest;
  }
  __syncthreads();

  if (t < K) smem.sums[t] = Sum{};
  __syncthreads();
  if (i < n) {
    atomicAdd(&smem.sums[nearest].x, p.x);
    atomicAdd(&smem.sums[nearest].y, p.y);
    atomicAdd(&smem.sums[nearest].count, 1);
  }
  __syncthreads();

  if (t < K) {
    const Sum s = smem.sums[t];
    atomicAdd(sums + 3 * t, s.x);
    atomicAdd(sums + 3 * t + 1, s.y);
    atomicAdd(sums + 3 * t + 2, s.count);
  }
  if (t == 0) moved[blockIdx.x] = changed;
}
