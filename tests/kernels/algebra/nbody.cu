// Accelerations from all pairs, a tile of bodies at a time. A body's w is its mass.
#define SOFTENING 0.05f

__device__ float3 attract(float4 self, float4 other, float3 acc) {
  float3 r = {other.x - self.x, other.y - self.y, other.z - self.z};
  float invDist = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + SOFTENING);
  float s = other.w * invDist * invDist * invDist;
  return make_float3(acc.x + r.x * s, acc.y + r.y * s, acc.z + r.z * s);
}

__global__ void nbody(void* accelerations, const void* bodies, int numBodies) {
  extern __shared__ float4 cached[];
  const float4* pos = (const float4*)bodies;
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 self = pos[min(me, numBodies - 1)];
  float3 acc = {0.0f, 0.0f, 0.0f};

  for (int tile = 0; tile * blockDim.x < numBodies; tile++) {
    const int j = tile * blockDim.x + threadIdx.x;
    cached[threadIdx.x] = j < numBodies ? pos[j] : make_float4(0, 0, 0, 0);
    __syncthreads();
#pragma unroll 8
    for (unsigned k = 0; k < blockDim.x; k++) acc = attract(self, cached[k], acc);
    __syncthreads();
  }
  if (me < numBodies) ((float3*)accelerations)[me] = acc;
}
