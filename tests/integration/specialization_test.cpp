// What a kernel is specialized on: dtypes, integer widths, alignment and values.
#include <sys/mman.h>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

const std::string report_integer = one_thread + R"(
template <class I> __global__ void k(int64_t* out, I n) { out[0] = int64_t(n); out[1] = sizeof(I); })";

TEST_CASE_FIXTURE(Fixture, "an integer's width follows its value, not its host type") {
  const Kernel k = load(report_integer);
  Buffer<std::int64_t> out(device(), 2);
  const auto check = [&](auto value, const std::string& type) {
    CAPTURE(value);
    k(out, value);
    CHECK(k.prepare(out, value).types().at("n") == type);
    CHECK_RESULT(out.to_vector() ==
                 std::vector<std::int64_t>{static_cast<std::int64_t>(value), type == "i32" ? 4 : 8});
  };
  for (const std::int64_t value : {0LL, 1LL, -1LL, 16LL, (1LL << 31) - 1, -(1LL << 31)}) check(value, "i32");
  for (const std::int64_t value : {1LL << 31, -(1LL << 31) - 1, LLONG_MAX, LLONG_MIN}) check(value, "i64");
  check(std::uint64_t{1} << 63, "u64");
  check(std::uint64_t{7}, "i32");
  check(std::uint8_t{200}, "i32");
  check(4'000'000'000U, "i64");
  CHECK(engine.stats().compiles == 3);
}

TEST_CASE_FIXTURE(Fixture, "integers that share a template parameter take the widest") {
  const Kernel k =
      load(one_thread + "template <class I> __global__ void k(int64_t* out, I a, I b) { out[0] = a + b; }");
  Buffer<std::int64_t> out(device(), 1);
  k(out, -1, 1LL << 40);
  CHECK_RESULT(out.to_vector()[0] == (1LL << 40) - 1);
  CHECK(k.prepare(out, -1, 1LL << 40).types().at("a") == "i64");
  CHECK(k.prepare(out, 1, 1ULL << 63).types().at("a") == "u64");
  CHECK_ERROR(ArgumentError, k(out, -1, 1ULL << 63), "'a'", "-1", "u64");
}

TEST_CASE_FIXTURE(Fixture, "an annotated integer has one binary per config, whatever its value") {
  const Kernel k = load(R"(
    #pragma hone any_shape
    #pragma hone tune BLOCK = 64, 128
    #pragma hone block BLOCK
    #pragma hone grid ceil_div(n, BLOCK)
    template <int BLOCK> __global__ void k(int* y, int64_t n) {
      const int64_t i = blockIdx.x * BLOCK + threadIdx.x;
      if (i < n) y[i] += 1;
    })");
  Buffer<int> y(device(), 4096);
  for (int n = 1; n <= 4096; ++n) k(y, n);
  CHECK(engine.stats().compiles == 2);
  CHECK(engine.stats().memory_hits == 4095);
  CHECK_RESULT(y.to_vector()[0] == 4096);
  CHECK_RESULT(y.to_vector()[4095] == 1);
  CHECK(k.prepare(y, 1LL << 32).types().at("n") == "i64");
  CHECK(engine.stats().compiles == 2);
}

TEST_CASE_FIXTURE(Fixture, "an integer that does not fit is an error, cold or warm") {
  const Kernel k = load(one_thread + R"(
    using Small = int16_t;
    __global__ void k(int64_t* out, uint8_t a, uint32_t b, Small c, bool d, uint64_t e) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e;
    })");
  Buffer<std::int64_t> out(device(), 5);
  CHECK_ERROR(ArgumentError, k(out, 300, 0, 0, 0, 0), "'a'", "300", "u8", "0 to 255");
  CHECK(cache_files() == 0);
  k(out, 255, 4'294'967'295LL, -32768, 1, UINT64_MAX);
  k(out, 255, 5, -32768, 1, 5);
  CHECK_ERROR(ArgumentError, k(out, 256, 0, 0, 0, 0), "'a'", "256");
  CHECK_ERROR(ArgumentError, k(out, 0, -1, 0, 0, 0), "'b'", "-1", "u32");
  CHECK_ERROR(ArgumentError, k(out, 0, 1LL << 32, 0, 0, 0), "'b'", "4294967296");
  CHECK_ERROR(ArgumentError, k(out, 0, 0, 32768, 0, 0), "'c'", "i16");
  CHECK_ERROR(ArgumentError, k(out, 0, 0, 0, 2, 0), "'d'", "bool");
  CHECK_ERROR(ArgumentError, k(out, 0, 0, 0, 0, -1), "'e'", "u64");
  CHECK_ERROR(ArgumentError, k(out, 1ULL << 63, 0, 0, 0, 0), "'a'", "9223372036854775808");
  CHECK_ERROR(ArgumentError, k(out, 1.0, 0, 0, 0, 0), "'a'", "takes an integer");
  CHECK_RESULT(out.to_vector() == std::vector<std::int64_t>{255, 5, -32768, 1, 5});
  CHECK(engine.stats().compiles == 1);
}

TEST_CASE_FIXTURE(Fixture, "a view whose strides span 2^30 elements gets 64-bit indices") {
  const Kernel k = load(one_thread + R"(
    #pragma hone arg stride = x.stride[0]
    template <class I> __global__ void k(uint8_t* x, I rows, I stride) { x[(rows - 1) * stride] = sizeof(I); })");
  const std::size_t bytes = (std::size_t{1} << 31) + 1;
  const bool on_gpu = device_under_test() == "cuda";
  Buffer<std::uint8_t> buffer(device(), on_gpu ? bytes : 0);
  void* reserved =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(reserved != MAP_FAILED);
  auto* memory = on_gpu ? buffer.data() : static_cast<std::uint8_t*>(reserved);
  const auto width = [&](std::int64_t stride) {
    return k.prepare(Tensor(memory, {2}, {stride}, device()), 2).types().at("rows");
  };
  CHECK(width((1 << 30) - 2) == "i32");
  CHECK(width((1 << 30) - 1) == "i64");

  k(Tensor(memory, {3}, {1 << 30}, device()), 3);
  Buffer<std::uint8_t> last(device(), 1);
  load(one_thread + "__global__ void k(uint8_t* to, const uint8_t* from) { *to = *from; }")(
      last, memory + bytes - 1);
  CHECK_RESULT(last.to_vector()[0] == 8);
  munmap(reserved, bytes);
}

TEST_CASE_FIXTURE(Fixture, "a misaligned pointer gets another binary, unless alignment is dropped") {
  const std::string source =
      one_thread +
      "__global__ void k(float* y, const float* x) { for (int i = 0; i < 16; ++i) y[i] = x[i]; }";
  Buffer<float> y(device(), 17);
  const Buffer<float> x = counting<float>(17);
  const Kernel k = load(source);
  k(y, x);
  k(Tensor(y.data() + 1, {16}, device()), x);
  CHECK(engine.stats().compiles == 2);
  CHECK_RESULT(y.to_vector()[16] == 15);

  const Kernel indifferent = load(source, {.directives = {"specialize y none"}});
  indifferent(y, x);
  indifferent(Tensor(y.data() + 1, {16}, device()), x);
  CHECK(engine.stats().compiles == 2);
  const Tensor torn(reinterpret_cast<char*>(y.data()) + 1, DType::f32, {4}, {}, device());
  CHECK_ERROR(ArgumentError, k(torn, x), "'y'", "aligned to 4 bytes");
}

TEST_CASE_FIXTURE(Fixture, "every dtype instantiates") {
  const Kernel k = load(one_thread + R"(
    template <class T> __global__ void k(T* y, const T* x, T scale, float* seen) {
      y[0] = T(float(x[0]) * float(scale));
      *seen = float(y[0]);
    })");
  const auto check = [&]<class T>(T, float expected) {
    CAPTURE(to_string(dtype_of<T>));
    volatile const float value = 2;
    const T two(static_cast<float>(value));
    const Buffer<T> x(device(), std::span(&two, 1));
    Buffer<T> y(device(), 1);
    Buffer<float> seen(device(), 1);
    const int scale = std::is_same_v<T, bool> ? 1 : 4;
    k(y, x, scale, seen);
    CHECK(k.prepare(y, x, scale, seen).types().at("scale") == to_string(dtype_of<T>));
    CHECK_RESULT(float(T(y.to_vector()[0])) == expected);
    CHECK_RESULT(seen.to_vector()[0] == expected);
  };
  check(false, 1);
  std::apply([&](auto... types) { (check(types, 8), ...); },
             std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                        std::uint32_t, std::uint64_t, f16, bf16, float, double, f8e4m3fn, f8e5m2, f8e4m3fnuz,
                        f8e5m2fnuz, f8e8m0fnu>());
  CHECK(engine.stats().compiles == 18);
}

TEST_CASE_FIXTURE(Fixture, "scalars keep their own type, follow a tensor's, or convert to a concrete float") {
  const Kernel k = load(one_thread + R"(
    template <class T, class S> __global__ void k(double* out, const T* x, T like_x, S own, float concrete, auto any) {
      out[0] = like_x; out[1] = own; out[2] = concrete; out[3] = any;
    })");
  Buffer<double> out(device(), 4);
  const Buffer<std::int16_t> x(device(), 1);
  k(out, x, 3.0, 0.1, 1LL << 40, true);
  CHECK_RESULT(out.to_vector() == std::vector<double>{3, 0.1, 0x1p40, 1});
  CHECK(k.prepare(out, x, 3, 0.1F, 0.5, 1LL << 40).types() ==
        std::map<std::string, std::string>{{"out", "f64"},
                                           {"x", "i16"},
                                           {"like_x", "i16"},
                                           {"own", "f32"},
                                           {"concrete", "f32"},
                                           {"any", "i64"}});
  CHECK_ERROR(ArgumentError, k(out, x, 2.5, 0.1, 1, true), "'like_x'", "2.5", "i16");
  CHECK_ERROR(ArgumentError, k(out, x, 40000, 0.1, 1, true), "'like_x'", "40000");
}

TEST_CASE_FIXTURE(Fixture,
                  "aliases, dependent types, enums and structs are checked against the compiler's view") {
  const Kernel k = load(R"(
    struct Pair { int first; float second; };
    enum class Mode : uint8_t { plain, twice };
    template <class T> struct Wider { using type = double; };
    using Out = double*;)"
                        "\n" +
                        one_thread + R"(
    template <class T>
    __global__ void k(Out out, const T* x, typename Wider<T>::type w, Mode mode, Pair pair, const Pair* pairs, const void* any) {
      *out = (mode == Mode::twice ? 2 : 1) * (w + pair.first + pair.second + pairs[0].first + (any == nullptr));
    })");
  struct Pair {
    int first;
    float second;
  };
  enum class Mode : std::uint8_t { plain, twice };
  Buffer<double> out(device(), 1);
  Buffer<float> x(device(), 1);
  const Buffer<Pair> pairs = filled(1, Pair{100, 0});
  k(out, x, 0.25F, Mode::twice, Pair{10, 0.5F}, pairs, nullptr);
  CHECK_RESULT(out.to_vector()[0] == 223.5);
  const auto types = k.prepare(out, x, 1, 0, Pair{}, pairs, x).types();
  CHECK(types.at("w") == "f64");
  CHECK(types.at("pair") == "opaque");
  CHECK(types.at("any") == "void");

  struct Triple {
    int values[3];
  };
  CHECK_ERROR(ArgumentError, k(x, x, 1, 0, Pair{}, pairs, x), "'out'", "tensor of f64", "tensor of f32");
  CHECK_ERROR(ArgumentError, k(1, x, 1, 0, Pair{}, pairs, x), "'out'", "the integer 1");
  CHECK_ERROR(ArgumentError, k(out, x, 1, 256, Pair{}, pairs, x), "'mode'", "256");
  CHECK_ERROR(ArgumentError, k(out, x, 1, 0, Triple{}, pairs, x), "'pair'", "8-byte", "12 bytes");
  CHECK_ERROR(ArgumentError, k(out, x, 1, 0, Pair{}, out, x), "'pairs'", "f64");
  CHECK_ERROR(ArgumentError, k(out, nullptr, 1, 0, Pair{}, pairs, x), "'x'", "nothing else decides T");
}

TEST_CASE_FIXTURE(Fixture, "let compiles in a value, or a type made from one") {
  const Kernel k =
      load("template <int N> struct Degree { static constexpr int value = N; };\n" + one_thread + R"(
    #pragma hone let N = n
    #pragma hone let HALF = n / 2
    #pragma hone let P = n > 50 ? type(Degree<{HALF}>) : type(Degree<0>)
    template <int N, class P> __global__ void k(int* out, int n) { out[0] = N; out[1] = P::value; })");
  Buffer<int> out(device(), 2);
  for (const int n : {64, 48, 64, 48}) {
    k(out, n);
    CHECK_RESULT(out.to_vector() == std::vector{n, n > 50 ? n / 2 : 0});
  }
  CHECK(engine.stats().compiles == 2);
  CHECK(engine.stats().memory_hits == 2);
}

TEST_CASE_FIXTURE(Fixture, "specialize adds binaries for a value, for multiples and for one") {
  Buffer<int> out(device(), 1);
  const auto binaries_for = [&](const std::vector<std::string>& directives) {
    const Stats before = engine.stats();
    const Kernel k = load(one_thread + "__global__ void k(int* out, int n) { *out = n % 16 * 100 + n; }",
                          {.directives = directives});
    for (const int n : {1, 16, 32, 17, 18, 0, -16}) {
      k(out, n);
      CHECK_RESULT(out.to_vector()[0] == n % 16 * 100 + n);
    }
    return engine.stats().compiles + engine.stats().disk_hits - before.compiles - before.disk_hits;
  };
  CHECK(binaries_for({}) == 1);
  CHECK(binaries_for({"specialize n unit"}) == 2);
  CHECK(binaries_for({"specialize n multiple 16"}) == 2);
  CHECK(binaries_for({"specialize n multiple 16", "specialize n unit"}) == 3);
  CHECK(binaries_for({"specialize n value"}) == 7);
}

}  // namespace
}  // namespace hone::testing
