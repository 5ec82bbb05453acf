// The sum of each row of a matrix, whose rows and columns may have any strides.

// clang-format off
#pragma hone tune BLOCK = 128, 32, 256
#pragma hone block BLOCK
#pragma hone grid ceil_div(sums.size, BLOCK)
#pragma hone require sums.size == x.shape[0]
#pragma hone output sums
#pragma hone arg rows = x.shape[0]
#pragma hone arg columns = x.shape[1]
#pragma hone arg row_step = x.stride[0]
#pragma hone arg column_step = x.stride[1]
// clang-format on
template <int BLOCK, class T>
__global__ void row_sums(T* sums, const T* x, int rows, int columns, long long row_step,
                         long long column_step) {
  const int row = blockIdx.x * BLOCK + threadIdx.x;
  if (row >= rows) return;
  T sum = 0;
  for (int column = 0; column < columns; ++column) sum += x[row * row_step + column * column_step];
  sums[row] = sum;
}
