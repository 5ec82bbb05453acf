// Rounds each operation by itself, so that the counts are the same everywhere.
struct Complex {
  float re, im;
  __device__ Complex(float r, float i) : re(r), im(i) {}
  __device__ float norm() const { return __fadd_rn(__fmul_rn(re, re), __fmul_rn(im, im)); }
  __device__ Complex squaredPlus(const Complex& c) const {
    return Complex(__fadd_rn(__fsub_rn(__fmul_rn(re, re), __fmul_rn(im, im)), c.re),
                   __fadd_rn(__fmul_rn(re + re, im), c.im));
  }
};

__global__ void mandelbrot(int* dwell, int w, int h, int maxIter) {
  int px = threadIdx.x + blockIdx.x * blockDim.x;
  int py = threadIdx.y + blockIdx.y * blockDim.y;
  if (px >= w || py >= h) return;

  Complex c(px / 32.0f - 2.0f, py / 32.0f - 1.0f), z = c;
  int iter;
  for (iter = 0; iter < maxIter; ++iter) {
    if (z.norm() > 4.0f) break;
    z = z.squaredPlus(c);
  }
  dwell[py * w + px] = iter;
}
