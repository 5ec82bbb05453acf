// y = A * x, for a matrix in compressed rows.
__global__ void spmv_scalar(float* y, const int* ptr, const int* col, const float* val, const float* x,
                            int rows) {
  int row = blockDim.x * blockIdx.x + threadIdx.x;
  if (row < rows) {
    float dot = 0;
    for (int jj = ptr[row]; jj < ptr[row + 1]; jj++) dot += val[jj] * x[col[jj]];
    y[row] = dot;
  }
}

// LANES threads share a row. The parts of a warp leave the loop over rows at different times.
template <int LANES>
__global__ void spmv_vector(float* y, const int* ptr, const int* col, const float* val, const float* x,
                            int rows) {
  const int thread = blockDim.x * blockIdx.x + threadIdx.x;
  const int lane = thread & (LANES - 1);
  const unsigned mask = (0xffffffffu >> (32 - LANES)) << (thread & 31 & ~(LANES - 1));

  for (int row = thread / LANES; row < rows; row += gridDim.x * blockDim.x / LANES) {
    float sum = 0;
    for (int jj = ptr[row] + lane; jj < ptr[row + 1]; jj += LANES) sum += val[jj] * __ldg(&x[col[jj]]);
    for (int d = LANES / 2; d > 0; d >>= 1) sum += __shfl_down_sync(mask, sum, d, LANES);
    if (lane == 0) y[row] = sum;
  }
}
