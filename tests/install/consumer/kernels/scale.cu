#include "detail/index.cuh"

#pragma hone tune BLOCK = 32, 64
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
template <int BLOCK, class T, class Index>
__global__ void scale(T* x, float factor, Index n) {
  const Index i = thread_index<BLOCK, Index>();
  if (i < n) x[i] = x[i] * factor + bias;
}
