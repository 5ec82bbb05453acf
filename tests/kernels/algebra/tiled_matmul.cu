// C = A * B, with the tiles declared inside the loop.
#define TILE_WIDTH 16

__global__ void tiled_matmul(float* C, const float* A, const float* B, int M, int N, int K) {
  int Row = blockIdx.y * TILE_WIDTH + threadIdx.y;
  int Col = blockIdx.x * TILE_WIDTH + threadIdx.x;
  float Cvalue = 0;

  for (int ph = 0; ph < ceil(K / (float)TILE_WIDTH); ++ph) {
    __shared__ float As[TILE_WIDTH][TILE_WIDTH];
    __shared__ float Bs[TILE_WIDTH][TILE_WIDTH];

    if (Row < M && ph * TILE_WIDTH + threadIdx.x < K)
      As[threadIdx.y][threadIdx.x] = A[Row * K + ph * TILE_WIDTH + threadIdx.x];
    else
      As[threadIdx.y][threadIdx.x] = 0.0;
    if (Col < N && ph * TILE_WIDTH + threadIdx.y < K)
      Bs[threadIdx.y][threadIdx.x] = B[(ph * TILE_WIDTH + threadIdx.y) * N + Col];
    else
      Bs[threadIdx.y][threadIdx.x] = 0.0;
    __syncthreads();

    for (int k = 0; k < TILE_WIDTH; ++k) Cvalue += As[threadIdx.y][k] * Bs[k][threadIdx.x];
    __syncthreads();
  }
  if (Row < M && Col < N) C[Row * N + Col] = Cvalue;
}
