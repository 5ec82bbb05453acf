// C = A * B. Each thread keeps 4 by 4 results in registers, and the tiles are double-buffered.
#define AS_FLOAT4(x) (*reinterpret_cast<float4*>(&(x)))

template <int BM = 64, int BN = 64, int BK = 8, int TM = 4, int TN = 4>
__global__ void __launch_bounds__(256) register_matmul(float* __restrict__ C, const float* __restrict__ A,
                                                       const float* __restrict__ B, int M, int N, int K) {
  __shared__ __align__(16) float As[2][BK][BM];
  __shared__ __align__(16) float Bs[2][BK][BN];
  const int tid = threadIdx.x;
  const int tx = tid % (BN / TN), ty = tid / (BN / TN);
  const int m0 = blockIdx.y * BM, n0 = blockIdx.x * BN;

  auto fetch = [&](int stage, int k0) {
#pragma unroll
    for (int e = tid; e < BM * BK; e += 256) {
      const int m = e / BK, k = e % BK;
      As[stage][k][m] = (m0 + m < M && k0 + k < K) ? A[(m0 + m) * K + k0 + k] : 0.f;
    }
#pragma unroll
    for (int e = tid; e < BK * BN; e += 256) {
      const int k = e / BN, n = e % BN;
      Bs[stage][k][n] = (k0 + k < K && n0 + n < N) ? B[(k0 + k) * N + n0 + n] : 0.f;
    }
  };

  float acc[TM][TN] = {};
  __align__(16) float a[TM];
  __align__(16) float b[TN];
  fetch(0, 0);
  __syncthreads();
  for (int k0 = 0, stage = 0; k0 < K; k0 += BK, stage ^= 1) {
    if (k0 + BK < K) fetch(stage ^ 1, k0 + BK);
#pragma unroll
    for (int k = 0; k < BK; ++k) {
      AS_FLOAT4(a[0]) = AS_FLOAT4(As[stage][k][ty * TM]);
      AS_FLOAT4(b[0]) = AS_FLOAT4(Bs[stage][k][tx * TN]);
#pragma unroll
      for (int i = 0; i < TM; ++i)
#pragma unroll
        for (int j = 0; j < TN; ++j) acc[i][j] += a[i] * b[j];
    }
    __syncthreads();
  }

  for (int i = 0; i < TM; ++i) {
    for (int j = 0; j < TN; ++j) {
      const int m = m0 + ty * TM + i, n = n0 + tx * TN + j;
      if (m < M && n < N) C[m * N + n] = acc[i][j];
    }
  }
}
