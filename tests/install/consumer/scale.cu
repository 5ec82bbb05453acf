#pragma hone tune BLOCK = 32, 64
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
template <int BLOCK, class T, class Index>
__global__ void scale(T* x, float factor, Index n) {
  const Index i = Index(blockIdx.x) * BLOCK + threadIdx.x;
  if (i < n) x[i] *= factor;
}
