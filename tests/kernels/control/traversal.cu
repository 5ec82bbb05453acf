// Counts the keys in a range by walking an implicit search tree: with a stack, and by recursion.
__device__ int count_below(const int* tree, int size, int node, int lo, int hi) {
  if (node >= size) return 0;
  const int key = tree[node];
  return (lo <= key && key <= hi) + (lo <= key ? count_below(tree, size, 2 * node + 1, lo, hi) : 0) +
         (key <= hi ? count_below(tree, size, 2 * node + 2, lo, hi) : 0);
}

__global__ void traversal(int* counts, const int* nodes, int size, const int* lows, int width, int queries) {
  // A small tree is searched in shared memory.
  __shared__ int cache[127];
  const int* tree = nodes;
  if (size <= 127) {
    for (int i = threadIdx.x; i < size; i += blockDim.x) cache[i] = nodes[i];
    __syncthreads();
    tree = cache;
  }

  const int q = blockIdx.x * blockDim.x + threadIdx.x;
  if (q >= queries) return;
  const int lo = lows[q], hi = lo + width;
  if (q % 5 == 0) {
    counts[q] = count_below(tree, size, 0, lo, hi);
    return;
  }

  int stack[32], *top = stack, node = 0, found = 0;
descend:
  while (node < size) {
    const int key = tree[node];
    if (key < lo) {
      node = 2 * node + 2;
      continue;
    }
    if (key <= hi) found++, *top++ = 2 * node + 2;
    node = 2 * node + 1;
  }
  if (top != stack) {
    node = *--top;
    goto descend;
  }
  counts[q] = found;
}
