// TFHE's key switch: from LWE ciphertexts under a key of `from` bits to the same messages under one of `to`.
// A ciphertext is its mask and then its body, and all arithmetic wraps around.
//
// Row `i * LEVELS + level` of `key` encrypts the old key's bit i times 2^(bits - BASE_LOG * (level + 1)).

// clang-format off
#pragma hone option LEVELS = 5
#pragma hone option BASE_LOG = 3
#pragma hone tune BLOCK = 128, 32, 256
#pragma hone require LEVELS > 0 && BASE_LOG > 0 && LEVELS * BASE_LOG < 8 * sizeof(Torus)
#pragma hone require from >= 0 && to >= 0
#pragma hone block BLOCK
#pragma hone grid count, ceil_div(to + 1, BLOCK)
#pragma hone extent out = count * (to + 1)
#pragma hone extent in = count * (from + 1)
#pragma hone extent key = from * LEVELS * (to + 1)
// clang-format on
template <int BLOCK, int LEVELS, int BASE_LOG, class Torus>
__global__ void keyswitch(Torus* out, const Torus* in, const Torus* key, long long count, long long from,
                          long long to) {
  constexpr int dropped = 8 * sizeof(Torus) - LEVELS * BASE_LOG;
  constexpr Torus base = Torus(1) << BASE_LOG;
  const long long column = 1LL * blockIdx.y * BLOCK + threadIdx.x;
  if (column > to) return;
  const Torus* ciphertext = in + blockIdx.x * (from + 1);

  Torus sum = column == to ? ciphertext[from] : 0;
  for (long long i = 0; i < from; ++i) {
    Torus rest = (ciphertext[i] + (Torus(1) << (dropped - 1))) >> dropped;
    for (int level = LEVELS - 1; level >= 0; --level) {
      // Digits around zero add less noise than those from zero up.
      const Torus digit = (rest + base / 2) % base - base / 2;
      rest = (rest - digit) >> BASE_LOG;
      sum -= digit * key[(i * LEVELS + level) * (to + 1) + column];
    }
  }
  out[blockIdx.x * (to + 1) + column] = sum;
}
