// What each directive and each field of a Config does to a real launch.
#include <set>
#include <thread>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

TEST_CASE_FIXTURE(Fixture, "an option is compiled in, set by the caller and never tuned") {
  const Kernel k = load("enum class Sign { plus, minus };\n" + one_thread + R"(
    #pragma hone option twice = false
    #pragma hone option SIGN = Sign::plus
    #pragma hone option macro OFFSET = 0.5f
    #pragma hone option Sum = float
    template <bool twice, Sign SIGN, class Sum> __global__ void k(float* out) {
      out[0] = (twice ? 2 : 1) * (SIGN == Sign::plus ? 1 : -1) * OFFSET;
      out[1] = sizeof(Sum) + sizeof(OFFSET);
    })");
  Buffer<float> out(device(), 2);
  k(out);
  CHECK_RESULT(out.to_vector() == std::vector{0.5F, 8.0F});
  k.with("twice", true).with("SIGN", "Sign::minus").with("OFFSET", 3).with("Sum", "double")(out);
  CHECK_RESULT(out.to_vector() == std::vector{-6.0F, 12.0F});
  k.with("twice", 1).with("twice", false)(out);
  CHECK(engine.stats().compiles == 2);
  CHECK(engine.stats().memory_hits == 1);
  CHECK_ERROR(ConfigError, k.with("thrice", true), "no option 'thrice'", "twice");
  CHECK_ERROR(ConfigError, k.with("twice", 2), "twice cannot be 2", "test.cu:5");
  CHECK_ERROR(ConfigError, k.with("Sum", "int; evil"), "Sum cannot be");
}

TEST_CASE_FIXTURE(Fixture,
                  "prune keeps a config from the default and from a tuning, but not from being pinned") {
  const Kernel k = load(one_thread + R"(
    #pragma hone tune STEP = 8, 4, 2, 1
    #pragma hone prune STEP > n
    #pragma hone prune STEP == 2
    template <int STEP> __global__ void k(double* y, int n) { *y = n; })");
  Buffer<double> y(device(), 1);
  CHECK(k.with(TuneMode::off).prepare(y, 5).config() == Config{{"STEP", 4}});
  const Plan tuned = k.prepare(y, 5);
  std::set<std::string> tried;
  for (const Trial& trial : tuned.trials()) tried.insert(to_string(trial.config));
  CHECK_RESULT(tried == std::set<std::string>{"Config(STEP=1)", "Config(STEP=4)"});
  CHECK_RESULT(first_of(k.with(Config{{"STEP", 8}}), 5) == 5);
  CHECK_ERROR(ConfigError, k(y, 0), "'prune STEP > n' holds", "n = 0");
}

TEST_CASE_FIXTURE(Fixture, "a failed require gives its message and the sizes that it read") {
  const std::string kernel = "__global__ void k(float* y, const float* x) {}";
  const Kernel k =
      load_single(kernel, {.directives = {R"(require min(y.shape[0], 9) == x.shape[-1], "{rows}, of y")"}});
  Buffer<float> y(device(), 12), x(device(), 12);
  k(y.view({3, 4}), x.view({4, 3}));
  CHECK_ERROR(
      ArgumentError, k(y.view({3, 4}), x.view({2, 6})),
      "k: {rows}, of y: 'require min(y.shape[0], 9) == x.shape[-1]' does not hold, with y.shape[0] = 3, "
      "x.shape[-1] = 6");
  CHECK_ERROR(SourceError, load(kernel, {.directives = {"require y.size, x.size"}}), "cannot read");
  CHECK_ERROR(SourceError, load(kernel, {.directives = {"require y.size, 3"}}), "cannot read");
}

TEST_CASE_FIXTURE(Fixture,
                  "noalias refuses shared memory at every launch, and takes slices that interleave") {
  const Kernel k = load_single("__global__ void k(float* y, const float* x, const float* z) {}",
                               {.directives = {"noalias y", "strided y, x"}});
  Buffer<float> all(device(), 64);
  const auto columns = [&](int first, std::int64_t stride = 16) {
    return Tensor(all.data() + first, {4, 4}, {stride, 1}, device());
  };
  k(columns(0), columns(4), nullptr);
  k(columns(0), columns(4), all.data() + 4);
  CHECK_ERROR(ArgumentError, k(columns(4), columns(0), all.data() + 4), "'y' to share no memory with 'z'");
  k(columns(4), columns(8), nullptr);
  CHECK_ERROR(ArgumentError, k(columns(4), columns(7), nullptr),
              "'noalias y' needs 'y' to share no memory with 'x'");
  CHECK_ERROR(ArgumentError, k(columns(0, 3), columns(16, 0), nullptr), "each element of 'y'");
  k(columns(0, 4), columns(16, 0), nullptr);
}

TEST_CASE_FIXTURE(Fixture,
                  "a pinned config is not tuned, is checked by require, and cannot change an option") {
  const Kernel k =
      load(axpy_source, {.directives = {"option STRICT = true", "require !STRICT || n % BLOCK == 0"}});
  Buffer<float> y = filled(96, 1.0F);
  const Kernel pinned = k.with(Config{{"BLOCK", 32}, {"STRICT", true}, {"BLOKC", 1}, {"num_stages", 2}});
  pinned(y, y, 1, 96);
  CHECK(pinned.prepare(y, y, 1, 96).config() == Config{{"BLOCK", 32}});
  CHECK(engine.stats().trials == 0);
  CHECK_RESULT(y.to_vector()[95] == 2);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "BLOKC, num_stages"));
  CHECK_ERROR(ConfigError, pinned(y, y, 1, 95), "n % BLOCK == 0", "n = 95", "Config(BLOCK=32)");
  CHECK_ERROR(ConfigError, k.with(Config{{"STRICT", false}}), "option 'STRICT'");
  CHECK_ERROR(ConfigError, k.with(Config{{"BLOCK", "big"}}), "BLOCK cannot be");
  CHECK_ERROR(ConfigError, k.with("BLOCK", 64), "it is a tunable");
}

TEST_CASE_FIXTURE(Fixture, "typed fields reach the kernel as constants, and num_warps sizes the block") {
  const Kernel k = load(R"(
    #pragma hone tune block_sizes[0] = 64, 128
    #pragma hone tune block_sizes[1] = 16
    #pragma hone tune num_warps = 2, 4
    #pragma hone grid block_sizes[0] / 64
    __global__ void k(int* out, int i) {
      using namespace hone::config;
      constexpr int tile = block_sizes[0] * block_sizes[1];
      if (threadIdx.x + blockIdx.x != 0) return;
      const int values[] = {tile, block_sizes[i], num_warps, num_stages, int(blockDim.x), loop_orders[0][i],
          loop_orders[1][1], l2_groupings[0], range_unroll_factors[i], range_num_stages[0], reduction_loops[0].value_or(-1),
          reduction_loops[1].value_or(-1), flatten_loops[0], static_ranges[0], range_warp_specializes[0].has_value(),
          range_multi_buffers[0].value_or(false), range_flattens[0].value_or(true), int(load_eviction_policies[1]),
          int(pid_type), int(indexing[5])};
      for (const int value : values) *out++ = value;
    })");
  Buffer<int> out(device(), 20);
  k.with(Config())(out, 1);
  CHECK_RESULT(out.to_vector() ==
               std::vector{1024, 16, 2, 1, 64, 1, 1, 1, 0, 0, -1, -1, 0, 0, 0, 0, 1, 0, 0, 0});

  const Kernel pinned = k.with(Config::from_json(R"({"block_sizes": [128], "num_warps": 8, "num_stages": 3,
      "loop_orders": [[1, 0]], "l2_groupings": [4], "range_unroll_factors": [0, 2], "range_num_stages": [5],
      "reduction_loops": [null, 32], "flatten_loops": [true], "static_ranges": [true], "range_warp_specializes": [false],
      "range_multi_buffers": [true], "range_flattens": [false], "load_eviction_policies": ["", "last"],
      "pid_type": "persistent_blocked", "indexing": "block_ptr"})"));
  pinned(out, 1);
  CHECK_RESULT(out.to_vector() ==
               std::vector{2048, 16, 8, 3, 256, 0, 1, 4, 2, 5, -1, 32, 1, 1, 1, 1, 0, 2, 2, 1});
  CHECK(pinned.prepare(out, 1).block().x == 256);
  CHECK(pinned.prepare(out, 1).grid().x == 2);
  CHECK(logged().empty());
  CHECK_ERROR(CompileError,
              load(one_thread + "__global__ void k(int* out) { *out = hone::config::block_sizes[0]; }")(out),
              "block_sizes is read but unset");
}

TEST_CASE_FIXTURE(Fixture,
                  "a tuned macro works in #if and in headers; redefining or misspelling it is an error") {
  Buffer<int> out(device(), 1);
  const std::string kernel =
      one_thread + "#pragma hone tune macro T = 3\n__global__ void k(int* out) { *out = VALUE; }";
  load("#ifndef T\n#define T 1\n#endif\n#if T == 3\n#define VALUE (T * EXTRA)\n#endif\n" + kernel,
       {.defines = {"EXTRA=2"}})(out);
  CHECK_RESULT(out.to_vector()[0] == 6);
  CHECK_ERROR(CompileError, load("#define VALUE 1\n#define T 3\n" + kernel)(out), "test.cu:2",
              "redefines the macro T");
  CHECK_ERROR(SourceError, load("#define VALUE 1\n" + kernel), "test.cu:4", "nothing uses the macro 'T'");

  folder.write("good/value.h", "#define VALUE (T + 1)\n");
  folder.write("bad/value.h", "#define VALUE 0\n");
  load("#include \"value.h\"\n" + kernel, {.includes = {folder / "good"}})(out);
  CHECK_RESULT(out.to_vector()[0] == 4);
  CHECK_ERROR(SourceError, load("#include \"value.h\"\n" + kernel, {.includes = {folder / "bad"}})(out),
              "macro 'T'");
}

TEST_CASE_FIXTURE(Fixture, "arg supplies values from shapes, tunables and options") {
  const Kernel k = load(one_thread + R"(
    #pragma hone tune TILE = 4
    #pragma hone option EPSILON = 0.25
    #pragma hone arg rows = x.shape[-2]
    #pragma hone arg tiles = ceil_div(x.size * scale, TILE) * sizeof(T)
    #pragma hone arg epsilon = EPSILON
    template <class T, class I> __global__ void k(uint8_t rows, double* out, const T* x, I tiles, int64_t scale, float epsilon) {
      out[0] = rows; out[1] = tiles; out[2] = scale; out[3] = epsilon;
    })");
  Buffer<double> out(device(), 4);
  const Buffer<f16> x(device(), 300);
  CHECK(k.parameters() == std::vector<std::string>{"out", "x", "scale"});
  k(out, x.view({150, 2}), 1);
  CHECK_RESULT(out.to_vector() == std::vector<double>{150, 150, 1, 0.25});
  k(out, x.view({150, 2}), 1 << 30);
  CHECK_RESULT(out.to_vector()[1] == 150 * 0x1p30);
  CHECK(k.prepare(out, x.view({150, 2}), 1 << 30).types().at("tiles") == "i64");
  CHECK_ERROR(ArgumentError, k(out, x.view({300, 1}), 1), "'rows'", "300");
  CHECK_ERROR(ArgumentError, k(out, x, 1), "test.cu:6", "only 1 dimensions");
  CHECK_ERROR(ArgumentError, k(out, x.view({150, 2}), 1LL << 62), "test.cu:7", "overflow");
}

TEST_CASE_FIXTURE(Fixture, "narrow floats need no include, under CUDA's short names or in a header") {
  Buffer<f16> y(device(), 1);
  load(one_thread + "__global__ void k(half* y) { *y = 2.0f; }")(y);
  folder.write("twice.h", "__device__ float twice(float v) { return 2 * float(__nv_bfloat16(v)); }\n");
  const Source source{
      "test.cu",
      "#include \"twice.h\"\n" + one_thread +
          "template <class T, int N = 1> __global__ void k(T* y) { *y = twice(*y); }\n#define N 9"};
  engine.load(source, "k", {.includes = {folder.path()}})(y);
  Engine(settings()).load(source, "k", {.includes = {folder.path()}}).with(TuneMode::cached_only)(y);
  CHECK_RESULT(float(y.to_vector()[0]) == 8);
  CHECK(engine.stats().compiles == 2);
}

TEST_CASE_FIXTURE(Fixture, "kernels in namespaces, with C linkage, with defaults or behind a macro") {
  const Source source{"many.cu", R"(
    namespace outer::inner { namespace {
    constexpr int base = 5;
    template <int A = base, int B = A + 1, class T = int>
    static __global__ void __launch_bounds__(32) kernel(T* __restrict__ out) { *out = A * B; }
    } }
    extern "C" { __global__ void plain(int out[]) { *out = 7; } }
    #define DECLARE(name) __global__ void name(int* out, int n)
    DECLARE(hidden) { *out = n; })"};
  const LoadOptions geometry{.directives = {"grid 1", "block 1"}};
  Buffer<int> out(device(), 1);
  engine.load(source, "inner::kernel", geometry)(out);
  CHECK_RESULT(out.to_vector()[0] == 30);
  engine.load(source, "plain", geometry)(out);
  CHECK_RESULT(out.to_vector()[0] == 7);
  engine.load(source, "hidden",
              {.directives = geometry.directives, .signature = "void hidden(int* out, int n)"})(out, 9);
  CHECK_RESULT(out.to_vector()[0] == 9);
  CHECK(engine.stats().compiles == 3);
}

TEST_CASE_FIXTURE(Fixture, "a let computes a list, whose items may follow the arguments") {
  const Kernel k = load(R"(
    #pragma hone let block_sizes = list(n / 2, 3)
    #pragma hone let indexing = list("pointer", n > 10 ? "block_ptr" : "pointer")
    #pragma hone grid indexing[1] == "block_ptr" ? block_sizes[0] : block_sizes[1]
    #pragma hone block 1
    __global__ void k(double* y, int n) {
      *y = 10 * hone::config::block_sizes[0] + (hone::config::indexing[1] == hone::Indexing::block_ptr);
    })");
  Buffer<double> y(device(), 1);
  for (const auto& [n, grid] : {std::pair(8, 3), {14, 7}, {8, 3}}) {
    CHECK(k.prepare(y, n).grid().x == grid);
    CHECK_RESULT(first_of(k, n) == 5 * n + (n > 10));
  }
}

TEST_CASE_FIXTURE(Fixture, "a long expression has each launch's own value, on any number of threads") {
  const Kernel k = load(R"(
    #pragma hone let A = (n + 3) * (m + 1) % 97
    #pragma hone arg value = A * A + A * 1000 + n
    #pragma hone grid 1
    #pragma hone block 1
    __global__ void k(int* y, int n, int m, int value) { *y += value - (n + 3) * (m + 1) % 97 * ((n + 3) * (m + 1) % 97 + 1000) == n; })");
  std::vector<std::jthread> threads;
  std::array<int, 3> right{};
  threads.reserve(right.size());
  for (int& own : right) {
    threads.emplace_back([&] {
      Buffer<int> y(device(), 1);
      for (int i = 0; i < 3000; ++i) k(y, i / 2 % 3, i / 5 % 2);
      own = y.to_vector()[0];
    });
  }
  threads.clear();
  CHECK_RESULT(right == std::array{3000, 3000, 3000});
}

}  // namespace
}  // namespace hone::testing
