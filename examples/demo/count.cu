// Two kernels that write start, start + 1, ... and differ only in how `start` is declared.

// A template parameter: hone picks int32_t or int64_t by the value.
#pragma hone block 128
#pragma hone grid ceil_div(out.size, 128)
#pragma hone arg size = out.size
template <class Integer>
__global__ void count_from(int64_t* out, Integer start, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = int64_t(start) + i;
}

// A concrete type opts out: one binary serves every value.
#pragma hone block 128
#pragma hone grid ceil_div(out.size, 128)
#pragma hone arg size = out.size
__global__ void count_from_int64(int64_t* out, int64_t start, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = start + i;
}
