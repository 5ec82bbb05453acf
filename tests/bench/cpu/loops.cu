// Kernels without barriers. plain_loops.cpp does the same work in loops.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#pragma hone tune BLOCK = 256, 128, 512, 1024
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
template <class T>
__global__ void one_item(T* y, const T* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = T(a * float(x[i]) + float(y[i]));
}

#pragma hone tune BLOCK = 256, 1024
#pragma hone tune ITEMS = 4, 2, 8
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, (BLOCK * ITEMS))
template <int BLOCK, int ITEMS>
__global__ void several_items(float* y, const float* x, float a, int n) {
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const int i = (blockIdx.x * ITEMS + k) * BLOCK + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }
}

#pragma hone tune ITEMS = 4, 2, 8
#pragma hone block 256
#pragma hone grid ceil_div(n, (256 * ITEMS))
template <int ITEMS>
__global__ void adjacent_items(float* y, const float* x, float a, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int k = 0; k < ITEMS; ++k) {
    if (first + k < n) y[first + k] = a * x[first + k] + y[first + k];
  }
}

// A block for each row of 4,096.
#pragma hone tune BLOCK = 256, 1024
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, 4096)
template <class T>
__global__ void block_stride(T* y, const T* x, float a, int n) {
  const int first = blockIdx.x * 4096, width = min(n - first, 4096);
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    y[first + i] = T(a * float(x[first + i]) + float(y[first + i]));
}

#pragma hone tune BLOCK = 256, 1024
#pragma hone tune WAVES = 4, 1, 32, 256
#pragma hone block BLOCK
#pragma hone grid min(ceil_div(n, BLOCK), (WAVES * device.processors))
__global__ void grid_stride(float* y, const float* x, float a, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] = a * x[i] + y[i];
  }
}

// Adds to y[0].
#pragma hone tune BLOCK = 256, 1024
#pragma hone tune WAVES = 4, 1, 32, 256
#pragma hone block BLOCK
#pragma hone grid min(ceil_div(n, BLOCK), (WAVES * device.processors))
__global__ void sum_of_squares(float* y, const float* x, float a, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i] * x[i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(y, a * sum);
}

#pragma hone tune BLOCK = 256, 128, 512, 1024
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
__global__ void exponential(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = expf(a * x[i]);
}

// 4 divides n.
#pragma hone tune BLOCK = 256, 128, 512, 1024
#pragma hone block BLOCK
#pragma hone grid ceil_div(n / 4, BLOCK)
__global__ void four_wide(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n / 4) return;
  const float4 u = reinterpret_cast<const float4*>(x)[i];
  const float4 v = reinterpret_cast<float4*>(y)[i];
  reinterpret_cast<float4*>(y)[i] = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
}

// 8 divides n.
#pragma hone tune BLOCK = 256, 128, 512, 1024
#pragma hone block BLOCK
#pragma hone grid ceil_div(n / 8, BLOCK)
template <class T>
__global__ void eight_wide(T* y, const T* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n / 8) return;
  const uint4 u = __ldg(reinterpret_cast<const uint4*>(x) + i);
  uint4 v = reinterpret_cast<uint4*>(y)[i];
  T* items = reinterpret_cast<T*>(&v);
#pragma unroll
  for (int k = 0; k < 8; ++k) items[k] = T(a * float(reinterpret_cast<const T*>(&u)[k]) + float(items[k]));
  reinterpret_cast<uint4*>(y)[i] = v;
}

// Five points, inside a square whose side is n.
#pragma hone tune WIDTH = 32, 128, 256
#pragma hone tune HEIGHT = 4, 1
#pragma hone block WIDTH, HEIGHT
#pragma hone grid ceil_div(n, WIDTH), ceil_div(n, HEIGHT)
__global__ void five_points(float* y, const float* x, float a, int n) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < 1 || row >= n - 1 || column < 1 || column >= n - 1) return;
  const int i = row * n + column;
  y[i] = x[i] + a * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n]);
}
