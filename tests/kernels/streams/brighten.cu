// Each thread takes eight adjacent pixels.
__global__ void brighten(unsigned char* to, const unsigned char* from, int by, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 8;
  for (int k = 0; k < 8; ++k) {
    if (first + k >= n) break;
    to[first + k] = min(from[first + k] + by, 255);
  }
}
