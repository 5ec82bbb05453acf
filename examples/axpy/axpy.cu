// y = a * x + y, for any floating-point dtype. Each thread takes ITEMS neighbouring elements, which
// become one wide load when hone finds the pointers aligned.

template <class T>
__device__ float widen(T value) {
  return float(value);
}
__device__ inline double widen(double value) { return value; }

// clang-format off
#pragma hone tune BLOCK = 256, 128, 512
#pragma hone tune ITEMS = 4, 1, 2, 8
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK * ITEMS)
// clang-format on
template <int BLOCK, int ITEMS, class T, class Index>
__global__ void axpy(T* y, const T* x, float a, Index n) {
  const Index first = (Index(blockIdx.x) * BLOCK + Index(threadIdx.x)) * ITEMS;
  if (first + ITEMS <= n) {
    T results[ITEMS];
    for (int k = 0; k < ITEMS; ++k) results[k] = T(a * widen(x[first + k]) + widen(y[first + k]));
    for (int k = 0; k < ITEMS; ++k) y[first + k] = results[k];
  } else {
    for (int k = 0; k < ITEMS; ++k) {
      if (first + k < n) y[first + k] = T(a * widen(x[first + k]) + widen(y[first + k]));
    }
  }
}
