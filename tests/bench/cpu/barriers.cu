// Each kernel has a twin in barriers.cl, line for line. Change both or neither.

// A sum for each block.
__global__ void tree_sum(float* out, const float* in, int n) {
  __shared__ float partial[256];
  const unsigned t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? in[i] : 0.0f;
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

// Hillis and Steele's inclusive scan, within each block.
__global__ void scan(int* out, const int* in, int n) {
  __shared__ int sums[256];
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  sums[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int offset = 1; offset < blockDim.x; offset *= 2) {
    const int before = t >= offset ? sums[t - offset] : 0;
    __syncthreads();
    sums[t] += before;
    __syncthreads();
  }
  if (i < n) out[i] = sums[t];
}

// Blocks of 32 by 8 threads.
__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[32][33];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8) {
    if (left + tx < n && top + ty + j < n) tile[ty + j][tx] = in[(top + ty + j) * n + left + tx];
  }
  __syncthreads();
  for (int j = 0; j < 32; j += 8) {
    if (top + tx < n && left + ty + j < n) out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
  }
}

// `in` holds both matrices.
__global__ void matmul(float* out, const float* in, int n) {
  __shared__ float a_tile[16][16];
  __shared__ float b_tile[16][16];
  const float* a = in;
  const float* b = in + n * n;
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int column = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
  float sum = 0.0f;
  for (int first = 0; first < n; first += 16) {
    a_tile[ty][tx] = row < n && first + tx < n ? a[row * n + first + tx] : 0.0f;
    b_tile[ty][tx] = column < n && first + ty < n ? b[(first + ty) * n + column] : 0.0f;
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) out[row * n + column] = sum;
}

// Seven points on a line, with zeros past its ends.
__global__ void stencil(float* out, const float* in, int n) {
  __shared__ float line[256 + 6];
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  line[t + 3] = i < n ? in[i] : 0.0f;
  if (t < 3) {
    line[t] = i >= 3 ? in[i - 3] : 0.0f;
    line[t + 259] = i + 256 < n ? in[i + 256] : 0.0f;
  }
  __syncthreads();
  float sum = 0.0f;
  for (int k = 0; k < 7; ++k) sum += line[t + k];
  if (i < n) out[i] = sum;
}

// `in` holds an image, then 5 by 5 weights.
__global__ void convolution(float* out, const float* in, int n) {
  __shared__ float tile[20][20];
  const float* weights = in + n * n;
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int left = blockIdx.x * 16, top = blockIdx.y * 16;
  for (int y = ty; y < 20; y += 16) {
    for (int x = tx; x < 20; x += 16) {
      const int row = top + y - 2, column = left + x - 2;
      tile[y][x] = row >= 0 && row < n && column >= 0 && column < n ? in[row * n + column] : 0.0f;
    }
  }
  __syncthreads();
  float sum = 0.0f;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) sum += weights[y * 5 + x] * tile[ty + y][tx + x];
  }
  if (top + ty < n && left + tx < n) out[(top + ty) * n + left + tx] = sum;
}

__global__ void histogram(unsigned* out, const unsigned char* in, int n) {
  __shared__ unsigned bins[256];
  const int t = threadIdx.x;
  bins[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i]], 1u);
  __syncthreads();
  atomicAdd(&out[t], bins[t]);
}

// Sorts each block's keys.
__global__ void bitonic(int* out, const int* in, int n) {
  __shared__ int keys[256];
  const unsigned t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  keys[t] = i < n ? in[i] : 0x7FFFFFFF;
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned partner = t ^ gap;
      if (partner > t) {
        const int low = keys[t], high = keys[partner];
        if ((low > high) == ((t & run) == 0)) {
          keys[t] = high;
          keys[partner] = low;
        }
      }
      __syncthreads();
    }
  }
  if (i < n) out[i] = keys[t];
}

// Accelerations, from positions and masses. The block's size divides n.
__global__ void nbody(float* out, const float* in, int n) {
  __shared__ float4 tile[256];
  const float4* bodies = (const float4*)in;
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  const float4 own = bodies[i];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int first = 0; first < n; first += 256) {
    tile[t] = bodies[first + t];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      const float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = tile[j].w * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    __syncthreads();
  }
  out[i] = ax;
  out[n + i] = ay;
  out[2 * n + i] = az;
}

// A block for each row of n values.
__global__ void softmax(float* out, const float* in, int n) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  const float* x = in + blockIdx.x * n;
  float* y = out + blockIdx.x * n;
  float most = -3e38f;
  for (int i = t; i < n; i += blockDim.x) most = fmaxf(most, x[i]);
  partial[t] = most;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] = fmaxf(partial[t], partial[t + s]);
    __syncthreads();
  }
  most = partial[0];
  __syncthreads();
  float sum = 0.0f;
  for (int i = t; i < n; i += blockDim.x) {
    const float power = expf(x[i] - most);
    y[i] = power;
    sum += power;
  }
  partial[t] = sum;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    __syncthreads();
  }
  const float scale = 1.0f / partial[0];
  for (int i = t; i < n; i += blockDim.x) y[i] *= scale;
}

// Next to no work, for the cost of a launch.
__global__ void twice(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2.0f * in[i];
}
