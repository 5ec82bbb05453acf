// A step of five-point diffusion. The threads on a block's edges fetch its halo; the image's edges repeat.
#define AT(x, y) u[min(max(y, 0), ny - 1) * nx + min(max(x, 0), nx - 1)]
#define S(col, row) patch[(row) * (blockDim.x + 2) + (col)]

__global__ void heat(float* next, const float* u, int nx, int ny, float alpha) {
  extern __shared__ float patch[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  const int x = threadIdx.x + 1, y = threadIdx.y + 1;

  S(x, y) = AT(i, j);
  if (threadIdx.x == 0) S(0, y) = AT(i - 1, j);
  if (threadIdx.x == blockDim.x - 1) S(x + 1, y) = AT(i + 1, j);
  if (threadIdx.y == 0) S(x, 0) = AT(i, j - 1);
  if (threadIdx.y == blockDim.y - 1) S(x, y + 1) = AT(i, j + 1);
  __syncthreads();

  if (i < nx && j < ny)
    next[j * nx + i] =
        S(x, y) + alpha * (S(x - 1, y) + S(x + 1, y) + S(x, y - 1) + S(x, y + 1) - 4 * S(x, y));
}
