// Counts keys in a table with linear probing. Zero marks a free slot.
#include <cstdint>

__device__ uint32_t mix(uint32_t k) {
  k *= 0x9E3779B1u;
  return k ^ __funnelshift_l(k, k, 13);
}

__global__ void hash_table(uint32_t* table, uint32_t* counts, uint32_t capacity, const uint32_t* keys,
                           size_t n) {
  const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) {
    const uint32_t key = keys[i];
    uint32_t slot = mix(key) % capacity;
    while (true) {
      const uint32_t found = atomicCAS(&table[slot], 0u, key);
      if (found == 0 || found == key) break;
      slot = slot + 1 == capacity ? 0 : slot + 1;
    }
    atomicAdd(&counts[slot], 1u);
  }
}
