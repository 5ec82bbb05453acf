// A radix-2 transform of 2^bits points for each block, which has half as many threads.
__device__ inline float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
__device__ inline float2 operator-(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }
__device__ inline float2 operator*(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__global__ void fft(float* signal, int bits) {
  extern __shared__ float2 z[];
  const int N = 1 << bits;
  float2* points = reinterpret_cast<float2*>(signal) + blockIdx.x * N;

  for (int i = threadIdx.x; i < N; i += blockDim.x) z[__brev(i) >> (32 - bits)] = points[i];

  for (int half = 1; half < N; half *= 2) {
    const int k = threadIdx.x & (half - 1);
    const int top = 2 * (threadIdx.x - k) + k;
    float2 twiddle;
    sincospif(-(float)k / half, &twiddle.y, &twiddle.x);
    __syncthreads();
    const float2 even = z[top], odd = z[top + half] * twiddle;
    z[top] = even + odd;
    z[top + half] = even - odd;
  }
  __syncthreads();

  for (int i = threadIdx.x; i < N; i += blockDim.x) points[i] = z[i];
}
