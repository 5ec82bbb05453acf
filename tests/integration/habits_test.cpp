// Habits of real CUDA projects, which nvcc takes and a kernel's compiler by itself does not.
#include "integration/fixture.h"

namespace hone::testing {
namespace {

const std::string host_main = "\nint main() {}\n";

TEST_CASE_FIXTURE(Fixture, "standard names need no include, also in a macro or after a using-directive") {
  const Kernel k = load_single(R"(
    #if __CUDA_ARCH__ > 9000
    #define LEAST 0
    #else
    #define LEAST std::numeric_limits<short>::min()
    #endif
    using namespace std;
    struct Pair { char tag; uint count; };
    __global__ void k(double* y) {
      const std::size_t n = offsetof(Pair, count);
      *y = std::sqrt(n) + std::max(1, 2) + is_signed<ssize_t>::value + LEAST;
    })");
  const double y = first_of(k);
  CHECK_RESULT(y == 2 + 2 + 1 - 32768);
}

TEST_CASE_FIXTURE(Fixture, "a kernel takes a tuple apart") {
  const double y = first_of(load_single(R"(
    #include <tuple>
    __device__ std::tuple<int, float> split(float x) { return {int(x), x - int(x)}; }
    __global__ void k(double* y) {
      const auto [whole, part] = split(2.5f);
      float again;
      std::tie(std::ignore, again) = split(7.25f);
      *y = whole * part + again;
    })"));
  CHECK_RESULT(y == 1.25);
}

TEST_CASE_FIXTURE(Fixture, "a source for NVRTC keeps its own parts of the standard library") {
  const double y = first_of(load_single(R"(
    namespace std { template <class T> struct is_signed { static constexpr int value = 7; }; }
    __device__ int abort(int code) { return code; }
    __global__ void k(double* y) { *y = std::is_signed<int>::value + abort(1); })"));
  CHECK_RESULT(y == 8);
}

TEST_CASE_FIXTURE(Fixture, "what a host's header brings stays, though that header is left out") {
  folder.write("shared.h", R"(
    #include <cublas_v2.h>
    #include <cudaEGL.h>
    #include <stdbool.h>
    #include <string>
    typedef __nv_bfloat16 real;
    struct Context { static constexpr int lanes = 32; cublasHandle_t blas; CUdeviceptr pool; FILE* log; };
    struct Launch { cudaLaunchConfig_t config; cublasStatus_t status; };)");
  const auto file = folder.write("k.cu", R"(
    #include "shared.h"
    __global__ void k(double* y, const Launch*) {
      *y = float(real(2)) + Context::lanes + sizeof(Context) + (FLT_MAX > INT32_MAX) + int(M_PI);
    })");
  const double y = first_of(engine.load(file, "k").grid(1).block(1), nullptr);
  CHECK_RESULT(y == 2 + 32 + 24 + 1 + 3);
}

TEST_CASE_FIXTURE(Fixture, "a constexpr function may report a failure as on the host") {
  const Kernel k = load_single(R"(
    #define FAIL(text, ...) { std::fprintf(stderr, text "\n", ##__VA_ARGS__); fflush(stdout); std::abort(); }
    constexpr int half_of(int n) { if (n % 2) FAIL("%d is odd", n); if (n < 0) exit(1); return n / 2; }
    template <int N> __global__ void k(double* y) { constexpr int n = half_of(N); *y = n; })" +
                                   host_main,
                               {.directives = {"option N = 8"}});
  const double y = first_of(k);
  CHECK_RESULT(y == 4);
  CHECK_ERROR(CompileError, first_of(k.with("N", 3)), "constant");
}

TEST_CASE_FIXTURE(Fixture, "GCC's dialect") {
  const double y = first_of(load_single(R"(
    #include <cuda/std/cstdint>
    #define BOTH(v) ((float2){v, v})
    struct Block { __extension__ union { int word; short halves[2]; }; };
    struct Scale { int by; __device__ int operator*(Scale) { return by; } };
    constexpr int log2_of(unsigned n) { return 31 - __builtin_clz(n); }
    static_assert(log2_of(1024) == 10 && __builtin_ffs(8) == 4 && __builtin_bswap16(0x1234) == 0x3412);
    __global__ void k(double* y) {
      register unsigned n = 40 + unsigned(*y);
      __typeof__(y[0]) sum = log2_of(n) + __builtin_ctzll(n) + __builtin_popcount(n);
      [&] __host__ __device__ (int more) { sum += more; }(10);
      *y = sum + BOTH(3).y + (struct Scale){4} * Scale{} + sizeof(Block) + (__builtin_inff() > 1e38f);
    })"));
  CHECK_RESULT(y == 5 + 3 + 2 + 10 + 3 + 4 + 4 + 1);
}

TEST_CASE_FIXTURE(Fixture, "__host__ on a kernel's namesakes, on constexpr functions and on constants") {
  const double y = first_of(load_single(R"(
    static __host__ int rows(int model, int n) { return model * n; }
    constexpr __device__ int rows(int n) { return 2 * n; }
    constexpr __host__ int columns() { return 3; }
    __host__ __device__ constexpr int depth = 5;
    __global__ void k(double* y) { constexpr int n = columns(); *y = rows(n) + depth; }
    void k(double* y, int blocks) { k<<<blocks, 1>>>(y); })"));
  CHECK_RESULT(y == 11);
  CHECK(engine.stats().compiles == 1);
}

TEST_CASE_FIXTURE(Fixture, "a template's constant that nothing uses may name a private one") {
  const double y = first_of(load_single(R"(
    class Forward { static constexpr int sign = 1; };
    template <class Way> struct Plan { static constexpr int sign = Way::sign; static constexpr int size = 6; };
    __global__ void k(double* y) { *y = Plan<Forward>::size; })"));
  CHECK_RESULT(y == 6);
}

TEST_CASE_FIXTURE(Fixture, "a macro that only quotes does not make the kernel keep all of the file") {
  const double y = first_of(load_single(R"(
    #ifdef __CUDA_ARCH__
    #define LENGTH(word) sizeof(#word)
    #else
    #define LENGTH(word) sizeof(#word)
    #endif
    struct Window { toolkit_window handle; };
    __global__ void k(double* y) { *y = LENGTH(four); })" +
                                        host_main));
  CHECK_RESULT(y == 5);
}

TEST_CASE_FIXTURE(Fixture, "a load decides conditions in C++'s newer spellings") {
  const Kernel k = load(R"(
    #if 1'024 > 0b11 and not defined(OLD) and (6 bitand 3) not_eq 'a'
    __global__ void k(double* y) {}
    #else
    __global__ void k(double* y, int n) {}
    #endif)");
  CHECK(k.parameters() == std::vector<std::string>{"y"});
}

TEST_CASE_FIXTURE(Fixture,
                  "int64_t is long for a source that needs that, and long long for one that needs that") {
  const Kernel for_nvcc = load_single(R"(
    #include <cuda_pipeline_primitives.h>
    __device__ long twice(const long* x) { return 2 * *x; }
    template <class T> __global__ void k(double* y, const int64_t* x, const T* z) {
      *y = twice(x) + twice(z) + std::min(std::uint64_t{9}, sizeof(int));
    })");
  const double y = first_of(for_nvcc, filled<std::int64_t>(1, 2), filled<std::int64_t>(1, 3));
  CHECK_RESULT(y == 4 + 6 + 4);
  const Kernel for_nvrtc =
      load_single("__global__ void k(double* y, uint64_t* x) { *y = atomicAdd(x, 1ULL); }");
  const double old = first_of(for_nvrtc, filled<std::uint64_t>(1, 7));
  CHECK_RESULT(old == 7);
}

TEST_CASE_FIXTURE(Fixture, "PyTorch's macros") {
  const double y = first_of(load_single(R"(
    #include <c10/macros/Macros.h>
    #if C10_WARP_SIZE == 64
    #error not for this GPU
    #endif
    constexpr int checked(int n) { TORCH_CHECK(n > 0, "not positive: ", describe(n)); return n; }
    C10_HOST_DEVICE C10_ALWAYS_INLINE float twice(float v) { return 2 * v; }
    C10_LAUNCH_BOUNDS_1(64) __global__ void k(double* C10_RESTRICT y) {
      CUDA_KERNEL_ASSERT(y != nullptr);
      gpuAtomicAdd(y, twice(checked(C10_WARP_SIZE)));
    })"));
  CHECK_RESULT(y == 64);
}

TEST_CASE_FIXTURE(Fixture, "PyTorch's narrow floats mix with other numbers, and round as they do there") {
  const Kernel k = load_single(R"(
    #include <torch/all.h>
    using Small = c10::Float8_e4m3fn;
    constexpr auto most = std::numeric_limits<Small>::max();
    __global__ void k(double* y) {
      const at::BFloat16 x = 256;
      at::opmath_type<at::BFloat16> sum = 1;
      sum += x;
      c10::Half least = std::numeric_limits<c10::Half>::lowest();
      least /= 2;
      y[0] = x + 1, y[1] = x + 1.0f, y[2] = sum, y[3] = fmin(1e3f, most), y[4] = least, y[5] = x > least;
      y[6] = c10::Float8_e5m2(1e6f) > 1e9, y[7] = Small(0x38, Small::from_bits());
      y[8] = (c10::complex<float>(1, 2) * c10::complex<float>(3, 4) * 2.0f).imag();
    })");
  Buffer<double> y(device(), 9);
  k(y);
  CHECK_RESULT(y.to_vector() == std::vector<double>{256, 257, 257, 448, -32752, 1, 1, 1, 20});
}

TEST_CASE_FIXTURE(Fixture, "a tensor of halves becomes PyTorch's type where CUDA's does not compile") {
  const Kernel k = load_single(R"(
    #include <ATen/ATen.h>
    template <class T> __global__ void k(double* y, T* x) { *x = 3; *y = __ldg(x + 1) + 0.5f * *x; })");
  Buffer<std::uint16_t> bits = filled<std::uint16_t>(2, 0x4000);
  const double y = first_of(k, Tensor(static_cast<void*>(bits.data()), DType::f16, {2}, {}, device()));
  CHECK_RESULT(y == 3.5);
}

TEST_CASE_FIXTURE(Fixture, "all of CUB is included for the host, and a kernel needs none of it") {
  const double y = first_of(load_single(R"(
    #include <cub/cub.cuh>
    #include <cub/device/device_scan.cuh>
    namespace primitives = cub;
    __global__ void k(double* y) { *y = 1; })" +
                                        host_main));
  CHECK_RESULT(y == 1);
}

TEST_CASE_FIXTURE(Fixture, "what cannot compile is named, with its line and the way round") {
  const auto run = [&](const std::string& body) {
    first_of(load_single("#include <torch/all.h>\n__global__ void k(double* y) {\n" + body + "\n}"));
  };
  CHECK_ERROR(CompileError, run("std::optional<int> n;"), "test.cu:3: note: 'std::optional'",
              "compiler = \"nvcc\"");
  CHECK_ERROR(CompileError, run("*y = at::native::pi();"), "test.cu:3: note: 'at::native' is PyTorch's");
  if (device().kind == Device::Kind::cpu) return;
  CHECK_ERROR(CompileError, run("*y = ({ int n = 2; n * n; });"), "test.cu:3: note: a statement expression",
              "nvcc");
  CHECK_ERROR(CompileError, run("struct Row { int n; float rest[]; };"), "test.cu:3: note: a member array",
              "nvcc");
}

TEST_CASE_FIXTURE(Fixture, "a missing header of CCCL is not blamed on host code" *
                               doctest::skip(!device().is_cuda())) {
  const Kernel k =
      load(one_thread + "#include <cub/block/absent.cuh>\n__global__ void k() { cub::absent(); }");
  CHECK_ERROR(CompileError, k.on(device())(), "cub/block/absent.cuh", "lacks CCCL's headers");
}

TEST_CASE_FIXTURE(Fixture, "a GPU has CUB's primitives from its main header, and waits for an earlier grid") {
  if (device().kind == Device::Kind::cpu) {
    MESSAGE("skipped: only NVRTC lacks these");
    return;
  }
  const double y = first_of(load(R"(
    #include <cub/cub.cuh>
    __global__ void k(double* y) {
    #if __CUDA_ARCH__ >= 900
      cudaGridDependencySynchronize();
    #endif
      __shared__ cub::WarpReduce<int>::TempStorage storage;
      const int sum = cub::WarpReduce<int>(storage).Sum(int(threadIdx.x));
      if (threadIdx.x == 0) *y = sum;
    })")
                                .grid(1)
                                .block(32));
  CHECK_RESULT(y == 496);
}

}  // namespace
}  // namespace hone::testing
