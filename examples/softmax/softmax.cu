// softmax(y, x) along the rows of a matrix. y may be x.
#include <cfloat>
#include <cmath>
#include <hone/tile.cuh>
#include <type_traits>

#include "../common/exp2.cuh"

/// Of some values: the sum of exp(value - top), where none is above `top`.
struct Exponentials {
  float top;
  float sum;
};

__device__ __forceinline__ float exp_below(float value, float top) {
  return fast_exp2((value - top) * log2_e);
}

__device__ __forceinline__ Exponentials merge(Exponentials a, Exponentials b) {
  const Exponentials high = a.top > b.top ? a : b, low = a.top > b.top ? b : a;
  return {high.top, high.sum + low.sum * exp_below(low.top, high.top)};
}

#include "../common/rows.cuh"
template <int CLUSTER, int THREADS, int WIDTH, class T, class Index>
__global__ void __launch_bounds__(hone::block_threads)
    softmax(T* y, const T* x, Index rows, Index n, Index y_stride, Index x_stride) {
  static_assert(std::is_same_v<hone::Wide<T>, float>, "softmax takes f32 and the narrow floats");
  for (const auto tile : hone::tiles<CLUSTER>(rows)) {
    const Index i = tile.begin(0) + Index(threadIdx.x / THREADS);
    const hone::Row<0, T, WIDTH, THREADS, CLUSTER> row(n, i < tile.end(0));
    const auto input = hone::read<0>(row, x + i * x_stride, -INFINITY);

    // A finite start keeps masked values, of minus infinity, from making NaN.
    Exponentials own = {-FLT_MAX, 0};
    hone::Values<float, row.size> values;
    for (int chunk = 0; chunk < row.chunks(); ++chunk) {
      values = input[chunk];
      float top = own.top;
#pragma unroll
      for (int j = 0; j < row.size; ++j) top = fmaxf(top, values[j]);
      own = {top, chunk == 0 ? 0 : own.sum * exp_below(own.top, top)};
#pragma unroll
      for (int j = 0; j < row.size; ++j) own.sum += values[j] = exp_below(values[j], top);
    }
    const Exponentials all = row.reduce(own, merge);

    // Backwards, since the last chunk's exponentials are still at hand.
    const float scale = __fdividef(exp_below(own.top, all.top), all.sum);
    for (int chunk = row.chunks() - 1; chunk >= 0; --chunk) {
      if (chunk + 1 < row.chunks()) {
        values = input[chunk];
#pragma unroll
        for (int j = 0; j < row.size; ++j) values[j] = exp_below(values[j], own.top);
      }
#pragma unroll
      for (int j = 0; j < row.size; ++j) values[j] *= scale;
      hone::write<1>(row, y + i * y_stride, chunk, values);
    }
  }
}
