// Each group of 64 bfloat16 values becomes bytes and a scale. Eight lanes take a group, by 16-byte loads.
#include <cuda_bf16.h>
#include <stdint.h>

template <typename T, int N>
struct alignas(sizeof(T) * N) Packed {
  T data[N];
};

__global__ void quantize(int8_t* q, float* scales, const __nv_bfloat16* x, int64_t groups) {
  const int64_t chunk = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (chunk / 8 >= groups) return;

  const auto in = reinterpret_cast<const Packed<__nv_bfloat16, 8>*>(x)[chunk];
  __nv_bfloat16 peak = __float2bfloat16(0.0f);
#pragma unroll
  for (int i = 0; i < 8; ++i) peak = __hmax(peak, __habs(in.data[i]));
  for (int m = 4; m > 0; m /= 2) peak = __hmax(peak, __shfl_xor_sync(0xffffffff, peak, m, 8));

  const float scale = __bfloat162float(peak) / 127.0f;
  Packed<int8_t, 8> out;
#pragma unroll
  for (int i = 0; i < 8; ++i)
    out.data[i] = static_cast<int8_t>(__float2int_rn(static_cast<float>(in.data[i]) / scale));
  reinterpret_cast<Packed<int8_t, 8>*>(q)[chunk] = out;
  if (threadIdx.x % 8 == 0) scales[chunk / 8] = scale;
}
