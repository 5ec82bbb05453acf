// A histogram in which the lanes that hold one key send one atomic.
__global__ void matching(unsigned* bins, const unsigned char* keys, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const int key = keys[i];
    const unsigned peers = __match_any_sync(__activemask(), key);
    if (threadIdx.x % 32 == 31 - __clz(peers)) atomicAdd(bins + key, __popc(peers));
  }
}
