// Each kernel has a twin in barriers.cu, line for line. Change both or neither.

// A sum for each block.
kernel void tree_sum(global float* out, global const float* in, int n) {
  local float partial[256];
  const unsigned t = get_local_id(0);
  const int i = get_group_id(0) * get_local_size(0) + t;
  partial[t] = i < n ? in[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (unsigned s = get_local_size(0) / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) out[get_group_id(0)] = partial[0];
}

// Hillis and Steele's inclusive scan, within each block.
kernel void scan(global int* out, global const int* in, int n) {
  local int sums[256];
  const int t = get_local_id(0);
  const int i = get_group_id(0) * get_local_size(0) + t;
  sums[t] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int offset = 1; offset < get_local_size(0); offset *= 2) {
    const int before = t >= offset ? sums[t - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[t] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n) out[i] = sums[t];
}

// Blocks of 32 by 8 threads.
kernel void transpose(global float* out, global const float* in, int n) {
  local float tile[32][33];
  const int tx = get_local_id(0), ty = get_local_id(1);
  const int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  for (int j = 0; j < 32; j += 8) {
    if (left + tx < n && top + ty + j < n) tile[ty + j][tx] = in[(top + ty + j) * n + left + tx];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < 32; j += 8) {
    if (top + tx < n && left + ty + j < n) out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
  }
}

// `in` holds both matrices.
kernel void matmul(global float* out, global const float* in, int n) {
  local float a_tile[16][16];
  local float b_tile[16][16];
  global const float* a = in;
  global const float* b = in + n * n;
  const int tx = get_local_id(0), ty = get_local_id(1);
  const int column = get_group_id(0) * 16 + tx, row = get_group_id(1) * 16 + ty;
  float sum = 0.0f;
  for (int first = 0; first < n; first += 16) {
    a_tile[ty][tx] = row < n && first + tx < n ? a[row * n + first + tx] : 0.0f;
    b_tile[ty][tx] = column < n && first + ty < n ? b[(first + ty) * n + column] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += a_tile[ty][k] * b_tile[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) out[row * n + column] = sum;
}

// Seven points on a line, with zeros past its ends.
kernel void stencil(global float* out, global const float* in, int n) {
  local float line[256 + 6];
  const int t = get_local_id(0);
  const int i = get_group_id(0) * get_local_size(0) + t;
  line[t + 3] = i < n ? in[i] : 0.0f;
  if (t < 3) {
    line[t] = i >= 3 ? in[i - 3] : 0.0f;
    line[t + 259] = i + 256 < n ? in[i + 256] : 0.0f;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int k = 0; k < 7; ++k) sum += line[t + k];
  if (i < n) out[i] = sum;
}

// `in` holds an image, then 5 by 5 weights.
kernel void convolution(global float* out, global const float* in, int n) {
  local float tile[20][20];
  global const float* weights = in + n * n;
  const int tx = get_local_id(0), ty = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  for (int y = ty; y < 20; y += 16) {
    for (int x = tx; x < 20; x += 16) {
      const int row = top + y - 2, column = left + x - 2;
      tile[y][x] = row >= 0 && row < n && column >= 0 && column < n ? in[row * n + column] : 0.0f;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) sum += weights[y * 5 + x] * tile[ty + y][tx + x];
  }
  if (top + ty < n && left + tx < n) out[(top + ty) * n + left + tx] = sum;
}

kernel void histogram(global unsigned* out, global const unsigned char* in, int n) {
  local unsigned bins[256];
  const int t = get_local_id(0);
  bins[t] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_group_id(0) * get_local_size(0) + t; i < n; i += get_num_groups(0) * get_local_size(0))
    atomic_add(&bins[in[i]], 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[t], bins[t]);
}

// Sorts each block's keys.
kernel void bitonic(global int* out, global const int* in, int n) {
  local int keys[256];
  const unsigned t = get_local_id(0);
  const int i = get_group_id(0) * get_local_size(0) + t;
  keys[t] = i < n ? in[i] : 0x7FFFFFFF;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (unsigned run = 2; run <= get_local_size(0); run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned partner = t ^ gap;
      if (partner > t) {
        const int low = keys[t], high = keys[partner];
        if ((low > high) == ((t & run) == 0)) {
          keys[t] = high;
          keys[partner] = low;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (i < n) out[i] = keys[t];
}

// Accelerations, from positions and masses. The block's size divides n.
kernel void nbody(global float* out, global const float* in, int n) {
  local float4 tile[256];
  global const float4* bodies = (global const float4*)in;
  const int t = get_local_id(0);
  const int i = get_group_id(0) * get_local_size(0) + t;
  const float4 own = bodies[i];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int first = 0; first < n; first += 256) {
    tile[t] = bodies[first + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      const float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = tile[j].w * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = ax;
  out[n + i] = ay;
  out[2 * n + i] = az;
}

// A block for each row of n values.
kernel void softmax(global float* out, global const float* in, int n) {
  local float partial[256];
  const int t = get_local_id(0);
  global const float* x = in + get_group_id(0) * n;
  global float* y = out + get_group_id(0) * n;
  float most = -3e38f;
  for (int i = t; i < n; i += get_local_size(0)) most = fmax(most, x[i]);
  partial[t] = most;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] = fmax(partial[t], partial[t + s]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  most = partial[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int i = t; i < n; i += get_local_size(0)) {
    const float power = exp(x[i] - most);
    y[i] = power;
    sum += power;
  }
  partial[t] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const float scale = 1.0f / partial[0];
  for (int i = t; i < n; i += get_local_size(0)) y[i] *= scale;
}

// Next to no work, for the cost of a launch.
kernel void twice(global float* out, global const float* in, int n) {
  const int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (i < n) out[i] = 2.0f * in[i];
}
