// The kernel that this folder's cache and bundle were made from, for sm_90a. They hold format version 1,
// which every release must open: change nothing here.
#pragma hone tune BLOCK = 32, 64
#pragma hone block BLOCK
#pragma hone grid y.size / BLOCK
template <int BLOCK, class T>
__global__ void fill(T* y) {
  y[blockIdx.x * BLOCK + threadIdx.x] = 1;
}
