// Factors a small matrix in place for each block, with a thread for each element of the lower triangle.
#define N 12

__global__ void cholesky(double* matrices) {
  __shared__ double a[N][N + 1];
  double(*m)[N] = reinterpret_cast<double(*)[N]>(matrices + blockIdx.x * N * N);
  const int col = threadIdx.x, row = threadIdx.y;
  a[row][col] = m[row][col];
  __syncthreads();

  for (int k = 0; k < N; k++) {
    if (row == k && col == k) a[k][k] = sqrt(a[k][k]);
    __syncthreads();
    if (col == k && row > k) a[row][k] /= a[k][k];
    __syncthreads();
    if (col > k && row >= col) a[row][col] -= a[row][k] * a[col][k];
    __syncthreads();
  }
  m[row][col] = row >= col ? a[row][col] : 0.0;
}
