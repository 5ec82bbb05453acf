// A scan from before shuffles: each warp works in volatile shared memory, and counts on lockstep.
template <class T>
struct SharedMemory {
  __device__ operator T*() {
    extern __shared__ __align__(8) unsigned char bytes[];
    return reinterpret_cast<T*>(bytes);
  }
};

template <class T>
__device__ T scan_warp(volatile T* p, unsigned idx) {
  const unsigned lane = idx & 31;
  if (lane >= 1) p[idx] = p[idx - 1] + p[idx];
  if (lane >= 2) p[idx] = p[idx - 2] + p[idx];
  if (lane >= 4) p[idx] = p[idx - 4] + p[idx];
  if (lane >= 8) p[idx] = p[idx - 8] + p[idx];
  if (lane >= 16) p[idx] = p[idx - 16] + p[idx];
  return p[idx];
}

template <class T>
__global__ void lockstep(T* data, int n) {
  T* s = SharedMemory<T>();
  const unsigned idx = threadIdx.x, warp = idx >> 5, i = blockIdx.x * blockDim.x + idx;
  s[idx] = i < n ? data[i] : 0;
  T val = scan_warp(s, idx);
  __syncthreads();
  if ((idx & 31) == 31) s[warp] = val;
  __syncthreads();
  if (warp == 0) scan_warp(s, idx);
  __syncthreads();
  if (warp > 0) val += s[warp - 1];
  if (i < n) data[i] = val;
}
