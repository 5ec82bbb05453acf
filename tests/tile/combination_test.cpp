// Fields together, on sizes that fill no tile, and the errors of the library.
#include <fmt/format.h>

#include <random>

#include "tile/tiles.h"

namespace hone::testing {
namespace {

struct Dice {
  const char* operator()(std::initializer_list<const char*> choices) {
    return choices.begin()[generator() % choices.size()];
  }
  const char* pid_type() { return (*this)({"flat", "xyz", "persistent_blocked", "persistent_interleaved"}); }
  int up_to(int most) { return static_cast<int>(generator() % most) + 1; }

  std::mt19937 generator;
};

/// A stand-in runs nothing, and each case costs a compile.
int cases() { return device_under_test() == "cuda" ? 40 : kernels_run() ? 10 : 2; }

TEST_CASE_FIXTURE(Tiles, "every schedule meets each element of three dimensions once") {
  Dice dice;
  for (int i = 0; i < cases(); ++i) {
    const std::string config = fmt::format(
        R"({{"block_sizes": {}, "loop_orders": [{}], "flatten_loops": [{}], "l2_groupings": [{}], "pid_type": "{}"}})",
        dice({"[1, 1, 1]", "[2, 3, 5]", "[4, 8, 16]"}),
        dice({"[0, 1, 2]", "[2, 0, 1]", "[1, 2, 0]", "[2, 1, 0]"}), dice({"false", "false", "true"}),
        dice.up_to(4), dice.pid_type());
    INFO(config);
    const Kernel count = pinned("count", config);
    for (int size = 0; size < 8; ++size) {
      const int a = dice.up_to(21), b = dice.up_to(22) - 1, c = dice.up_to(40);
      Buffer<int> y(device(), static_cast<std::size_t>(a) * b * c + 1);
      count(y, a, b, c);
      std::vector<int> expected(y.size(), 1);
      expected.back() = 0;
      CHECK_RESULT(y.to_vector() == expected);
    }
  }
}

TEST_CASE_FIXTURE(Tiles,
                  "tiles go to blocks in the order that the fields say" * doctest::skip(!kernels_run())) {
  const auto owners = [&](const std::string& config) {
    Buffer<int> y(device(), 6);
    pinned("owners", config)(y, 3, 2);
    return y.to_vector();
  };
  CHECK(owners("{}") == std::vector{0, 3, 1, 4, 2, 5});
  CHECK(owners(R"({"loop_orders": [[1, 0]]})") == std::vector{0, 1, 2, 3, 4, 5});
  CHECK(owners(R"({"l2_groupings": [2]})") == std::vector{0, 2, 1, 3, 4, 5});
}

TEST_CASE_FIXTURE(Tiles, "every pipeline gives the same sums") {
  Dice dice;
  const bool has_clusters = capability() == 0 || capability() >= 90;
  for (int i = 0; i < cases(); ++i) {
    const auto mode = [&] {
      return dice({"pointer", "block_ptr", "tensor_descriptor", "tensor_descriptor"});
    };
    const int cluster = has_clusters ? dice.up_to(2) : 1;
    const std::string config = fmt::format(
        R"({{"block_sizes": [{}], "num_warps": {}, "num_stages": {}, "indexing": ["{}", "{}", "{}"], )"
        R"("range_warp_specializes": [{}], "range_flattens": [{}], "pid_type": "{}"}})",
        16 * cluster, dice({"1", "4", "8"}), dice.up_to(4), mode(), mode(), mode(), dice({"false", "true"}),
        dice({"false", "true"}), dice.pid_type());
    // Enough rows that a persistent block has several tiles.
    fold(config, dice.up_to(device_under_test() == "cuda" ? 100000 : 500), 4 * dice.up_to(50), cluster);
  }
}

TEST_CASE_FIXTURE(Tiles, "rows that are no multiple of 16 bytes are read by elements, and rule out TMA") {
  fold(R"({"indexing": "block_ptr", "num_stages": 2})", 33, 67);
  add_row_sums(R"({"indexing": "block_ptr"})", 333);
  add_row_sums(R"({"indexing": "block_ptr", "reduction_loops": [512]})", 2049);
  if (capability() >= 90)
    CHECK_ERROR(Error, fold(R"({"indexing": "tensor_descriptor"})", 33, 67), "x.stride[0]",
                "multiple of 16 bytes");
}

TEST_CASE_FIXTURE(Tiles, "a tile may lie outside any dimension, and work may follow a pipeline") {
  for (const std::string mode : {"pointer", "block_ptr", "tensor_descriptor"}) {
    INFO(mode);
    const Kernel move = pinned("move", R"({"range_warp_specializes": [true], "indexing": ")" + mode + "\"}");
    // The third plane of each is not the tensor's.
    Buffer<int> output = filled(768, 7), threads(device(), 1);
    const Buffer<int> input = filled(768, 1);
    const Tensor y(output.data(), {2, 8, 32}, device()), x(input.data(), {2, 8, 32}, device());
    move(y, x, threads, 0, 2, 0);
    move(y, x, threads, 1, 1, 0);
    move(y, x, threads, 2, 0, 0);
    const std::vector<int> planes = output.to_vector();
    CHECK_RESULT((planes[255] == 0 && planes[511] == 1 && planes[767] == 7));
    CHECK_RESULT(threads.to_vector()[0] == 3 * 128 * 128);
    if (device_under_test() != "cpu") continue;
    CHECK_ERROR(DeviceError, move(y, x, threads, 0, -1, 0), "cannot be negative");
    CHECK_ERROR(DeviceError, move(y, x, threads, -1, 0, 0), "cannot be negative");
    if (mode == "tensor_descriptor")
      CHECK_ERROR(DeviceError, move(y, x, threads, 0, 0, 1), "a multiple of 16 bytes");
  }
}

TEST_CASE_FIXTURE(Tiles, "a cluster shares a row where there are clusters") {
  const std::string config =
      R"({"indexing": "block_ptr", "num_warps": 2, "pid_type": "persistent_interleaved"})";
  if (capability() == 0 || capability() >= 90) {
    add_row_sums(config, 1020, 4);
  } else {
    CHECK_ERROR(Error, add_row_sums(config, 1020, 4), "no clusters");
  }
}

TEST_CASE_FIXTURE(Tiles, "with TMA, a cluster whose blocks differ in their steps traps, and does not hang") {
  if (capability() < 90) {
    MESSAGE("skipped: the device has no TMA");
    return;
  }
  const Buffer<int> x = counting<int>(256);
  const Plan plan = engine.load(HONE_SOURCE_DIR "/tests/tile/kernels.cu", "uneven").prepare(x.view({8, 32}));
  REQUIRE(plan.trials().size() == 2);
  CHECK(plan.trials()[0].status == Trial::Status::ok);
  CHECK_RESULT(plan.trials()[1].status == Trial::Status::crashed);
}

TEST_CASE_FIXTURE(Tiles, "a GPU also runs the code for older ones" * doctest::skip(!device().is_cuda())) {
  for (const char* arch : {"750", "800"}) {
    options.defines = {std::string("HONE_TILE_ARCH=") + arch};
    fold(R"({"indexing": "block_ptr", "num_stages": 3, "pid_type": "persistent_interleaved"})", 40000);
    fold(R"({"num_stages": 2, "load_eviction_policies": ["last"]})");
  }
}

TEST_CASE_FIXTURE(Tiles, "a kernel that breaks the library's rules is told so") {
  const auto with = [&](const std::string& directives, const std::string& declaration) {
    return load("#include <hone/tile.cuh>\n" + directives + "\n__global__ void " + declaration);
  };
  const std::string tiled = "#pragma hone tune block_sizes[0] = 8\n#pragma hone tiles n\n";
  CHECK_ERROR(SourceError, with("#pragma hone tiles n", "k(int n) {}"), "add 'tune block_sizes[0] = ...'");
  CHECK_ERROR(SourceError, with(tiled + "#pragma hone grid 1", "k(int n) {}"), "tiles");
  CHECK_ERROR(SourceError, with(tiled + "#pragma hone cluster 2, 2", "k(int n) {}"), "one extent");
  CHECK_ERROR(SourceError, with(tiled, "k(hone::Tiled<float, 0> x, int n) {}"), "__grid_constant__");
  CHECK_ERROR(SourceError, with(tiled, "k(const __grid_constant__ hone::Tiled<float, 0, 7> x, int n) {}"),
              "2 to 5 dimensions");
  const Kernel matrix = with(tiled, "k(const __grid_constant__ hone::Tiled<const float, 0> x, int n) {}");
  CHECK_ERROR(ArgumentError, matrix(counting<float>(8), 1), "'x'", "must have 2 dimensions", "but has 1");
  CHECK_ERROR(ArgumentError, matrix(counting<int>(8).view({2, 4}), 1), "'x'", "f32");
  CHECK_ERROR(CompileError, add(R"({"loop_orders": [[0, 2, 1]]})"), "an entry for each extent");
  if (device_under_test() != "cpu") return;
  // On a GPU these trap, which would end the context for all later tests.
  CHECK_ERROR(DeviceError, add_row_sums("{}", 1025), "longer than its Width");
  options.directives = {"shared 100"};
  CHECK_ERROR(DeviceError, fold("{}"), "fewer bytes than hone::shared needs");
}

}  // namespace
}  // namespace hone::testing
