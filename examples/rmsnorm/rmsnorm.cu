// rmsnorm(y, x, weights, epsilon): each row of a matrix over its root mean square, times the weights.
// y may be x.
#include <hone/tile.cuh>
#include <type_traits>

#include "../common/rows.cuh"
#pragma hone require weights.size == n && (n <= 1 || weights.stride[-1] == 1)
template <int CLUSTER, int THREADS, int WIDTH, class T, class Index>
__global__ void __launch_bounds__(hone::block_threads)
    rmsnorm(T* y, const T* x, const T* weights, float epsilon, Index rows, Index n, Index y_stride,
            Index x_stride) {
  static_assert(std::is_same_v<hone::Wide<T>, float>, "rmsnorm takes f32 and the narrow floats");
  for (const auto tile : hone::tiles<CLUSTER>(rows)) {
    const Index i = tile.begin(0) + Index(threadIdx.x / THREADS);
    const hone::Row<0, T, WIDTH, THREADS, CLUSTER> row(n, i < tile.end(0));
    const auto input = hone::read<0>(row, x + i * x_stride);

    float squares = 0;
    for (int chunk = 0; chunk < row.chunks(); ++chunk) {
      const auto values = input[chunk];
#pragma unroll
      for (int j = 0; j < row.size; ++j) squares += values[j] * values[j];
    }
    // These are on their way while the threads wait for each other.
    const auto factors = hone::read<1>(row, weights);
    squares = row.reduce(squares, [](float a, float b) { return a + b; });

    const float scale = rsqrtf(__fdividef(squares, float(n)) + epsilon);
    for (int chunk = 0; chunk < row.chunks(); ++chunk) {
      auto values = input[chunk];
      const auto by = factors[chunk];
#pragma unroll
      for (int j = 0; j < row.size; ++j) values[j] = values[j] * scale * by[j];
      hone::write<2>(row, y + i * y_stride, chunk, values);
    }
  }
}
