// Shuffles within each warp, then within the first; one atomic for each block.
#define FULL_MASK 0xffffffff

template <typename T>
__inline__ __device__ T sumOverWarp(T val) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) val += __shfl_down_sync(FULL_MASK, val, offset);
  return val;
}

template <typename T>
__inline__ __device__ T sumOverBlock(T val) {
  static __shared__ T perWarp[32];
  int lane = threadIdx.x % warpSize;
  int wid = threadIdx.x / warpSize;

  val = sumOverWarp(val);
  if (lane == 0) perWarp[wid] = val;
  __syncthreads();

  val = (threadIdx.x < blockDim.x / warpSize) ? perWarp[lane] : T(0);
  if (wid == 0) val = sumOverWarp(val);
  return val;
}

template <typename T>
__global__ void shuffle(T* total, const T* __restrict__ in, int N) {
  T sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < N; i += blockDim.x * gridDim.x) sum += in[i];
  sum = sumOverBlock(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
