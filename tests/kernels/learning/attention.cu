// Causal attention, a tile of keys at a time, with a thread for each query.
#include <math.h>

template <int D = 16, int Bc = 32>
__global__ void attention(float* O, const float* Q, const float* K, const float* V, const int N,
                          const float scale) {
  __shared__ float Kj[Bc][D], Vj[Bc][D];
  const int head = blockIdx.y * N * D;
  const int row = blockIdx.x * Bc + threadIdx.x;

  float q[D], o[D] = {0}, S[Bc];
  for (int x = 0; x < D; x++) q[x] = row < N ? Q[head + row * D + x] * scale : 0;
  float m = -INFINITY, l = 0;

  for (int j = 0; j <= blockIdx.x; j++) {
    __syncthreads();
    for (int e = threadIdx.x; e < Bc * D && j * Bc * D + e < N * D; e += Bc) {
      (&Kj[0][0])[e] = K[head + j * Bc * D + e];
      (&Vj[0][0])[e] = V[head + j * Bc * D + e];
    }
    __syncthreads();
    if (row >= N) continue;

    const int visible = min(Bc, row - j * Bc + 1);
    float m_new = m;
    for (int y = 0; y < visible; y++) {
      S[y] = 0;
      for (int x = 0; x < D; x++) S[y] += q[x] * Kj[y][x];
      if (S[y] > m_new) m_new = S[y];
    }
    const float fade = expf(m - m_new);
    l *= fade;
    for (int x = 0; x < D; x++) o[x] *= fade;
    for (int y = 0; y < visible; y++) {
      const float p = expf(S[y] - m_new);
      l += p;
      for (int x = 0; x < D; x++) o[x] += p * Vj[y][x];
    }
    m = m_new;
  }
  if (row < N)
    for (int x = 0; x < D; x++) O[head + row * D + x] = o[x] / l;
}
