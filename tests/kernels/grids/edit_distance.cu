// A block compares two strings, one anti-diagonal of the table at a time. It has a thread for each row.
__global__ void edit_distance(int* distances, const unsigned char* as, const unsigned char* bs, int m,
                              int n) {
  extern __shared__ unsigned char raw[];
  int* diagonals = reinterpret_cast<int*>(raw);
  unsigned char* b = raw + 3 * (m + 1) * sizeof(int);
  const int i = threadIdx.x;
  for (int j = i; j < n; j += blockDim.x) b[j] = bs[blockIdx.x * n + j];
  const unsigned char a = i > 0 ? as[blockIdx.x * m + i - 1] : 0;

  for (int d = 0; d <= m + n; ++d) {
    __syncthreads();
    int* now = diagonals + d % 3 * (m + 1);
    const int* last = diagonals + (d + 2) % 3 * (m + 1);
    const int* older = diagonals + (d + 1) % 3 * (m + 1);
    const int j = d - i;
    if (j < 0 || j > n) continue;
    now[i] = i == 0 || j == 0 ? d : min(min(last[i], last[i - 1]) + 1, older[i - 1] + (a != b[j - 1]));
    if (i == m && j == n) distances[blockIdx.x] = now[i];
  }
}
