// An inclusive scan of each block, between two buffers whose pointers swap.
__global__ void hillis_steele(int* out, const int* in, int n) {
  extern __shared__ int both[];
  int* src = both;
  int* dst = both + blockDim.x;
  int tid = threadIdx.x;
  int gid = blockIdx.x * blockDim.x + tid;

  src[tid] = gid < n ? in[gid] : 0;
  __syncthreads();
  for (int stride = 1; stride < blockDim.x; stride <<= 1) {
    if (tid >= stride)
      dst[tid] = src[tid] + src[tid - stride];
    else
      dst[tid] = src[tid];
    __syncthreads();
    int* tmp = src;
    src = dst;
    dst = tmp;
  }
  if (gid < n) out[gid] = src[tid];
}
