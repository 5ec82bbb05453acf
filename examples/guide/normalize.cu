// Scales each row of a matrix to unit length.
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

template <class T, int BLOCK>
__global__ void normalize(T* y, const T* x, int columns) {
  __shared__ float sums[BLOCK];
  const size_t row = size_t(blockIdx.x) * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += BLOCK) sum += float(x[row + i]) * float(x[row + i]);
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  const float scale = rsqrtf(sums[0]);
  for (int i = threadIdx.x; i < columns; i += BLOCK) y[row + i] = T(float(x[row + i]) * scale);
}

int main() {
  const int rows = 512, columns = 1024;
  std::vector<float> host(rows * columns, 1.0f);
  const size_t bytes = host.size() * sizeof(float);
  float *x, *y;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice);
  normalize<float, 256><<<rows, 256>>>(y, x, columns);
  const cudaError_t status = cudaMemcpy(host.data(), y, bytes, cudaMemcpyDeviceToHost);
  if (status == cudaSuccess) std::printf("y[0] = %g\n", host[0]);
  cudaFree(x);
  cudaFree(y);
  return status == cudaSuccess ? 0 : 1;
}
