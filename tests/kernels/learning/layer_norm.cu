// Rows of halves, read in pairs and summed in float. `hidden` is even.
#include <cuda_fp16.h>

template <int NUM>
__device__ void blockAllReduce(float (&vals)[NUM]) {
  __shared__ float stage[NUM][33];
  const int lane = threadIdx.x & 0x1f, wid = threadIdx.x >> 5;
  for (int i = 0; i < NUM; i++) {
    for (int m = 16; m > 0; m >>= 1) vals[i] += __shfl_xor_sync(unsigned(-1), vals[i], m);
    if (lane == 0) stage[i][wid] = vals[i];
  }
  __syncthreads();
  for (int i = 0; i < NUM; i++) {
    vals[i] = 0.f;
    for (int w = 0; w < (blockDim.x + 31) / 32; w++) vals[i] += stage[i][w];
  }
}

__global__ void layer_norm(half* output, const half* input, const half* gamma, const half* beta, int hidden) {
  const half2* in = reinterpret_cast<const half2*>(input + blockIdx.x * hidden);
  half2* out = reinterpret_cast<half2*>(output + blockIdx.x * hidden);
  __shared__ float s_mean, s_rstd;

  float moments[2] = {0.f, 0.f};
  for (int i = threadIdx.x; i < hidden / 2; i += blockDim.x) {
    const float2 v = __half22float2(in[i]);
    moments[0] += v.x + v.y;
    moments[1] += v.x * v.x + v.y * v.y;
  }
  blockAllReduce(moments);
  if (threadIdx.x == 0) {
    s_mean = moments[0] / hidden;
    s_rstd = rsqrtf(moments[1] / hidden - s_mean * s_mean + 1e-5f);
  }
  __syncthreads();

  for (int i = threadIdx.x; i < hidden / 2; i += blockDim.x) {
    const half2 normal =
        __floats2half2_rn((__low2float(in[i]) - s_mean) * s_rstd, (__high2float(in[i]) - s_mean) * s_rstd);
    out[i] = __hfma2(normal, __ldg((const half2*)gamma + i), __ldg((const half2*)beta + i));
  }
}
