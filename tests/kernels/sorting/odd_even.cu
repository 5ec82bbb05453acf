// Swaps neighbours until a round changes nothing, so the data decide how many barriers there are.
template <class T>
__device__ bool order(T& a, T& b) {
  if (!(b < a)) return false;
  T t = a;
  a = b;
  b = t;
  return true;
}

__global__ void odd_even(float* rows, int length) {
  float* row = rows + blockIdx.x * length;
  const int i = 2 * threadIdx.x;
  bool swapped;
  do {
    swapped = i + 1 < length && order(row[i], row[i + 1]);
    __syncthreads();
    if (i + 2 < length) swapped |= order(row[i + 1], row[i + 2]);
  } while (!__syncthreads_and(!swapped));
}
