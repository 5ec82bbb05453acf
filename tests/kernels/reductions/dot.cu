// A dot product whose warps step with __syncwarp, and whose atomic is made of compare-and-swap.
__device__ double addDouble(double* address, double val) {
  unsigned long long* bits = (unsigned long long*)address;
  unsigned long long seen = *bits, guess;
  do {
    guess = seen;
    seen = atomicCAS(bits, guess, __double_as_longlong(__longlong_as_double(guess) + val));
  } while (seen != guess);
  return __longlong_as_double(seen);
}

__global__ void __launch_bounds__(96) dot(double* c, const double* a, const double* b, long long n) {
  __shared__ double lanes[3][32];
  double* mine = lanes[threadIdx.x >> 5];
  const int lane = threadIdx.x & 31;

  double t = 0.0;
  long long i = threadIdx.x + (long long)blockIdx.x * blockDim.x;
  while (i < n) {
    t = fma(__ldg(a + i), __ldg(b + i), t);
    i += blockDim.x * gridDim.x;
  }
  for (int m = 1; m < 32; m <<= 1) {
    mine[lane] = t;
    __syncwarp();
    t += mine[lane ^ m];
    __syncwarp();
  }
  if (lane == 0) addDouble(c, t);
}
