// Seven points in three dimensions. A block marches along z, with the planes before and after in registers.
struct Extent {
  int x, y, z;
};

__global__ void laplacian(double* out, const double* in, Extent size) {
  __shared__ double plane[8][16];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int x = blockIdx.x * 14 + tx, y = blockIdx.y * 6 + ty;
  const bool loads = x < size.x && y < size.y;
  const bool stores = tx > 0 && tx < 15 && ty > 0 && ty < 7 && x < size.x - 1 && y < size.y - 1;
  const int pitch = size.x * size.y;

  int at = y * size.x + x;
  double behind, here = loads ? in[at] : 0, ahead = loads ? in[at + pitch] : 0;
  for (int z = 1; z < size.z - 1; z++) {
    at += pitch;
    behind = here;
    here = ahead;
    if (loads) ahead = in[at + pitch];
    __syncthreads();
    plane[ty][tx] = here;
    __syncthreads();
    if (stores) {
      out[at] = behind + ahead + plane[ty - 1][tx] + plane[ty + 1][tx] + plane[ty][tx - 1] +
                plane[ty][tx + 1] - 6 * here;
    }
  }
}
