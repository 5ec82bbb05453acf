// One block scans a whole row, a chunk at a time, with shuffles and a running carry.
namespace {
constexpr unsigned kAll = 0xffffffffu;

__device__ long long WarpPrefix(long long x, int lane) {
#pragma unroll
  for (int d = 1; d < 32; d *= 2) {
    const long long y = __shfl_up_sync(kAll, x, d);
    if (lane >= d) x += y;
  }
  return x;
}
}  // namespace

__global__ void by_warps(long long* out, const int* in, int width) {
  __shared__ long long warp_totals[32];
  const int lane = threadIdx.x & 31, warp = threadIdx.x >> 5, warps = blockDim.x >> 5;
  in += blockIdx.x * width;
  out += blockIdx.x * width;

  long long carry = 0;
  for (int start = 0; start < width; start += blockDim.x) {
    const int i = start + threadIdx.x;
    long long x = WarpPrefix(i < width ? in[i] : 0, lane);
    if (lane == 31) warp_totals[warp] = x;
    __syncthreads();
    if (warp == 0) warp_totals[lane] = WarpPrefix(lane < warps ? warp_totals[lane] : 0, lane);
    __syncthreads();
    if (warp > 0) x += warp_totals[warp - 1];
    if (i < width) out[i] = x + carry;
    carry += warp_totals[warps - 1];
    __syncthreads();
  }
}
