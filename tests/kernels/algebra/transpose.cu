const int TILE = 32;
const int PASS = 8;

template <typename T>
__global__ void transpose(T* __restrict__ odata, const T* __restrict__ idata, int height, int width) {
  __shared__ T tile[TILE][TILE + 1];

  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  for (int r = 0; r < TILE; r += PASS)
    if (x < width && y + r < height) tile[threadIdx.y + r][threadIdx.x] = idata[(y + r) * width + x];

  __syncthreads();

  x = blockIdx.y * TILE + threadIdx.x;
  y = blockIdx.x * TILE + threadIdx.y;
  for (int r = 0; r < TILE; r += PASS)
    if (x < height && y + r < width) odata[(y + r) * height + x] = tile[threadIdx.x][threadIdx.y + r];
}
