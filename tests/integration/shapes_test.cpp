// A config that was checked at one shape does not serve another unchecked.
#include <array>
#include <random>

#include "integration/rivals.h"

namespace hone::testing {
namespace {

/// The fast config doubles only the elements that `end` lets it reach.
std::string doubling(const std::string& end) {
  return rivals("T* y, const T* x, int n", "for (int i = 0; i < n; ++i) y[i] = 2 * x[i];",
                "for (int i = 0; i < " + end + "; ++i) y[i] = 2 * x[i];");
}

bool is_right(const Kernel& kernel, int n) {
  Buffer<int> y = filled(n, -1);
  kernel(y, counting<int>(n), n);
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = 2 * i;
  return y.to_vector() == expected;
}

bool fast_one_serves(const Kernel& kernel, int n) {
  Buffer<int> y(device(), n);
  return fast_one_wins(kernel, y, counting<int>(n), n);
}

TEST_SUITE_BEGIN("shapes" * doctest::skip(!kernels_run()));

TEST_CASE_FIXTURE(Fixture, "a forgotten tail is caught, also by a later engine and in a borrowed record") {
  const Source source{"test.cu", doubling("n / 64 * 64")};
  const Kernel kernel = engine.load(source, "k");
  CHECK(fast_one_serves(kernel, 1024));
  CHECK(is_right(Engine(settings()).load(source, "k").with(TuneMode::cached_only), 1000));
  CHECK(is_right(kernel, 1001));
  CHECK(fast_one_serves(kernel, 960));

  Settings limited = settings();
  limited.max_tunings = 0;
  const Kernel borrower = Engine(limited).load(source, "k");
  CHECK(is_right(borrower, 2100));
  CHECK(fast_one_serves(borrower, 2048));
}

TEST_CASE_FIXTURE(Fixture, "so is one in an op, and a stride that a config takes to be packed") {
  const Kernel kernel = load(doubling("n / 64 * 64"));
  const Kernel op =
      engine.op("twice(y, x, n)", {"tune MODE = 0, 1"},
                [&](Run& run, const Tensor& y, const Tensor& x, int n) { run.launch(kernel, y, x, n); });
  CHECK(fast_one_serves(op, 1024));
  for (const int n : {1000, 1000, 960}) CHECK(is_right(op, n));
  CHECK(fast_one_serves(op, 960));

  const Kernel rows = load(rivals("T* y, const T* x, int step", "*y = x[step];", "*y = x[step / 4 * 4];"),
                           {.directives = {"arg step = x.stride[0]"}});
  const Buffer<int> x = counting<int>(64);
  Buffer<int> y(device(), 1);
  for (const int step : {8, 6, 12, 7}) {
    rows(y, Tensor(x.data(), DType::i32, {2, 2}, {step, 1}, device()));
    CHECK(y.to_vector()[0] == step);
  }
}

TEST_CASE_FIXTURE(Fixture,
                  "random kernels with a planted fault of tail, parity or size give no wrong result") {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int round = 0; round < 6; ++round) {
    const int tile = 4 << random() % 5;
    const std::array ends{"n / TILE * TILE", "(n & ~1)", "min(n, 4 * TILE)"};
    const std::string end = ends.at(round % 3);
    CAPTURE(end);
    const Kernel kernel =
        load(doubling(end), {.defines = {"TILE=" + std::to_string(tile)}, .directives = {"key 1"}});
    REQUIRE(fast_one_serves(kernel, 4 * tile));
    for (int i = 0; i < 25; ++i)
      REQUIRE(is_right(kernel, static_cast<int>(1 + random() % 15) << random() % 7));
  }
}

TEST_CASE_FIXTURE(Fixture, "so is one that only a flag, a mode or another binary has") {
  const Buffer<int> x = counting<int>(1024);
  const auto last_of = [&](const Kernel& kernel, int n, auto flag) {
    Buffer<int> y = filled(1024, -1);
    kernel(y, x, n, flag);
    return y.to_vector()[n - 1];
  };
  const auto source = [](const std::string& type, const std::string& condition) {
    const std::string copy = "); ++i) y[i] = x[i];";
    return rivals("T* y, const T* x, int n, " + type + " flag", "for (int i = 0; i < (n" + copy,
                  "for (int i = 0; i < (" + condition + " ? n / 64 * 64 : n" + copy);
  };
  const auto check = [&](const Kernel& kernel, auto right, auto wrong) {
    for (const auto& [n, flag] : {std::pair(1024, right), {1023, right}, {1024, wrong}, {1023, wrong}})
      CHECK(last_of(kernel, n, flag) == n - 1);
    Buffer<int> y(device(), 1024);
    CHECK(fast_one_wins(kernel, y, x, 1021, right));
    CHECK(fast_one_wins(kernel, y, x, 960, wrong));
  };
  check(load(source("bool", "flag")), false, true);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "'require MODE != 1 || flag != 1 || n % 1024 == 0'"));
  check(load(source("int", "flag == 3")), 4, 3);
  check(load(source("int", "flag == 200"), {.directives = {"specialize flag value"}}), 100, 200);
}

TEST_CASE_FIXTURE(Fixture, "the integers within a struct count, for a kernel and for an op") {
  struct Sizes {
    float scale;
    bool is_fast;
    short n;
  };
  const std::string copy = "); ++i) y[i] = x[i];";
  const Kernel kernel = load("struct Sizes { float scale; bool is_fast; short n; };\n" +
                             rivals("T* y, const T* x, Sizes s", "for (int i = 0; i < (s.n" + copy,
                                    "for (int i = 0; i < (s.is_fast ? s.n / 64 * 64 : s.n" + copy));
  const Kernel op =
      engine.op("copy(y, x, s)", {"tune MODE = 0, 1"},
                [&](Run& run, const Tensor& y, const Tensor& x, Sizes s) { run.launch(kernel, y, x, s); });
  const Buffer<int> x = counting<int>(1024);
  for (const Kernel& one : {kernel, op}) {
    for (const Sizes& sizes : {Sizes{2, false, 1024}, {3, false, 1023}, {4, true, 1024}, {5, true, 1023}}) {
      Buffer<int> y = filled(1024, -1);
      one(y, x, sizes);
      CHECK(y.to_vector()[sizes.n - 1] == sizes.n - 1);
    }
    Buffer<int> y(device(), 1024);
    CHECK(fast_one_wins(one, y, x, Sizes{6, false, 1021}));
  }
}

TEST_CASE_FIXTURE(Fixture, "a grid that the caller gives counts, also against the sizes") {
  // The fast config has no loop over the grid.
  const Kernel kernel = load(dawdle + R"(
    #pragma hone tune MODE = 0, 1
    #pragma hone block 128
    template <int MODE> __global__ void k(int* y, const int* x, int n) {
      if (MODE == 0 && threadIdx.x == 0) dawdle();
      for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += MODE == 0 ? gridDim.x * 128 : n) y[i] = x[i];
    })");
  const Buffer<int> x = counting<int>(1024);
  for (const auto& [n, grid] : {std::pair(1024, 8), {1023, 8}, {601, 5}, {1024, 5}, {1023, 7}}) {
    Buffer<int> y = filled(1024, -1);
    kernel.grid(grid)(y, x, n);
    CHECK(y.to_vector()[n - 1] == n - 1);
  }
  Buffer<int> y(device(), 1024);
  CHECK(fast_one_wins(kernel.grid(8), y, x, 1001));
}

TEST_CASE_FIXTURE(Fixture, "a limit that the source names is exact, and a scalar path speaks for no other") {
  const Kernel limited = load(doubling("min(n, 2500)"));
  for (const int n : {2100, 2101, 2499, 2500, 2501, 3500}) CHECK(is_right(limited, n));
  CHECK(fast_one_serves(limited, 2345));

  const Kernel scalar = load(doubling("(n < 100 ? n : n / 4 * 4)"), {.directives = {"key 1"}});
  for (const int n : {1024, 1, 99, 112, 111, 1023}) CHECK(is_right(scalar, n));
  CHECK(fast_one_serves(scalar, 77));
}

TEST_CASE_FIXTURE(Fixture, "an op's certificates hold only for the body that earned them") {
  const auto make = [](const Engine& own, int tile, const LoadOptions& options = {}) {
    const Kernel kernel = own.load(Source{"test.cu", doubling("n")}, "k", options);
    return own.op("twice(y, x, n)", {"tune MODE = 0, 1"},
                  [=](Run& run, const Tensor& y, const Tensor& x, int n) {
                    run.launch(kernel, y, x, run["MODE"] == 0 ? n : n / tile * tile);
                  });
  };
  for (const int n : {1024, 1023}) CHECK(fast_one_serves(make(engine, 1), n));
  const Kernel edited = make(Engine(settings()), 64);
  CHECK(fast_one_serves(edited, 1024));
  CHECK(is_right(edited, 1000));
  // A failure at its first launch costs a config neither this process nor a later one.
  const Kernel restarted = make(Engine(settings()), 64);
  CHECK(is_right(restarted, 1001));
  CHECK(fast_one_serves(restarted, 1024));

  const LoadOptions by_value{.directives = {"specialize n value"}};
  const Kernel warmed = make(engine, 1, by_value);
  for (const int n : {1024, 1023, 1000}) CHECK(fast_one_serves(warmed, n));
  CHECK(fast_one_serves(make(Engine(settings()), 1, by_value).with(TuneMode::cached_only), 1000));
}

TEST_CASE_FIXTURE(Fixture, "a launch that changes nothing certifies nothing") {
  const std::string copy = "if (rows > 0) for (int i = 0; i < END; ++i) y[i] = x[i];";
  const auto up_to = [&](const std::string& end) {
    return std::string(copy).replace(copy.find("END"), 3, end);
  };
  const Kernel kernel = load(rivals("T* y, const T* x, int n, int rows", up_to("n"), up_to("n / 64 * 64")));
  const Buffer<int> x = counting<int>(1024);
  for (const auto& [n, rows] : {std::pair(1024, 1), {1000, 0}, {1000, 1}}) {
    Buffer<int> y = filled(1024, -1);
    kernel(y, x, n, rows);
    CHECK(y.to_vector()[n - 1] == (rows > 0 ? n - 1 : -1));
  }
}

TEST_CASE_FIXTURE(Fixture, "neither does a tuning on which the kernel changes nothing") {
  const Kernel kernel =
      load(rivals("T* y, const T* index", "if (*index > 100) y[0] = 1;", "if (*index > 100) y[0] = 2;"));
  Buffer<int> y = filled(1, -1);
  kernel(y, filled(1, 7));
  CHECK(y.to_vector()[0] == -1);
  kernel(y, filled(1, 200));
  CHECK(y.to_vector()[0] == 1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
