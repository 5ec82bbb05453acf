// Each thread keeps a sorted list of its best; then the block takes the best head, K times.
#include <cfloat>

template <int K>
struct Shortlist {
  float score[K];

  __device__ void clear() {
    for (float& s : score) s = -FLT_MAX;
  }
  __device__ void insert(float s) {
    if (s <= score[K - 1]) return;
    int at = K - 1;
    for (; at > 0 && score[at - 1] < s; --at) score[at] = score[at - 1];
    score[at] = s;
  }
};

template <int K = 5, int THREADS = 64>
__global__ void top_k(float* best, const float* scores, int length) {
  __shared__ float heads[THREADS];
  __shared__ int owners[THREADS];
  const int tid = threadIdx.x;

  Shortlist<K> list;
  list.clear();
  for (int i = tid; i < length; i += THREADS) list.insert(scores[blockIdx.x * length + i]);

  int taken = 0;
  for (int k = 0; k < K; ++k) {
    heads[tid] = list.score[taken];
    owners[tid] = tid;
    __syncthreads();
    for (int s = THREADS / 2; s > 0; s /= 2) {
      if (tid < s && heads[tid + s] > heads[tid]) {
        heads[tid] = heads[tid + s];
        owners[tid] = owners[tid + s];
      }
      __syncthreads();
    }
    if (tid == owners[0]) best[blockIdx.x * K + k] = list.score[taken++];
    __syncthreads();
  }
}
