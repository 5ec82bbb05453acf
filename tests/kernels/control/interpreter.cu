// Each thread runs its own few instructions. Indices wrap, and guards keep off what would trap.
typedef int (*Operation)(int, int);
__device__ int larger(int a, int b) { return max(a, b); }
__device__ int smaller(int a, int b) { return min(a, b); }
__device__ Operation operations[] = {larger, smaller};

__global__ void interpreter(int* results, const unsigned char* codes, const int* table, const int* absent,
                            int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x - 5;
  if (i >= n) return;

  int acc = table[(unsigned char)(i + 200)];
  if (absent != nullptr) acc += absent[i];
  for (int pc = 0; pc < 8; ++pc) {
    const int code = codes[pc * n + i], operand = code / 8 - 16;
    switch (code % 8) {
      case 0: acc += operand; break;
      case 1:
        if (operand != 0) acc /= operand;
        break;
      case 2: acc = operand ? acc % operand : -acc; break;
      case 3: acc += (table + 128)[(signed char)(i + pc)]; [[fallthrough]];
      case 4: acc ^= code; break;
      case 5: acc = operations[code / 8 % 2](acc, operand); break;
      case 6: continue;
      default: pc += code / 128;
    }
    acc += pc;
  }
  results[i] = acc;
}
