// A separable binomial blur of bytes, in two passes through shared memory, with zeros outside the image.
#define RADIUS 2
#define TILE_W 32
#define TILE_H 8

__constant__ int c_Weights[2 * RADIUS + 1] = {1, 4, 6, 4, 1};

typedef unsigned char uchar;

__global__ void blur(uchar* d_Dst, const uchar* d_Src, int imageW, int imageH) {
  __shared__ uchar s_Pixels[TILE_H + 2 * RADIUS][TILE_W + 2 * RADIUS];
  __shared__ unsigned short s_Rows[TILE_H + 2 * RADIUS][TILE_W];
  const int x0 = blockIdx.x * TILE_W, y0 = blockIdx.y * TILE_H;

  for (int e = threadIdx.y * TILE_W + threadIdx.x; e < sizeof(s_Pixels); e += TILE_W * TILE_H) {
    const int r = e / (TILE_W + 2 * RADIUS), c = e % (TILE_W + 2 * RADIUS);
    const int x = x0 + c - RADIUS, y = y0 + r - RADIUS;
    s_Pixels[r][c] = (x >= 0 && x < imageW && y >= 0 && y < imageH) ? d_Src[y * imageW + x] : 0;
  }
  __syncthreads();

  for (int r = threadIdx.y; r < TILE_H + 2 * RADIUS; r += TILE_H) {
    int sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += c_Weights[k] * s_Pixels[r][threadIdx.x + k];
    s_Rows[r][threadIdx.x] = sum;
  }
  __syncthreads();

  int sum = 128;
  for (int k = 0; k <= 2 * RADIUS; k++) sum += c_Weights[k] * s_Rows[threadIdx.y + k][threadIdx.x];
  if (x0 + threadIdx.x < imageW && y0 + threadIdx.y < imageH)
    d_Dst[(y0 + threadIdx.y) * imageW + x0 + threadIdx.x] = sum >> 8;
}
