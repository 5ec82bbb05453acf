// `tensor_map`: real TMA loads on Hopper, and a refusal on all else.
#include <fstream>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

/// Copies x to y, which is row-major, through tiles in shared memory.
const std::string tiles = R"cuda(
#pragma hone tune ROWS = 8, 16, 512
#pragma hone tune COLUMNS = 32, 64, 2
#pragma hone option SWIZZLE = 0
#pragma hone tensor_map x box(ROWS, COLUMNS) swizzle(SWIZZLE)
#pragma hone readonly x
#pragma hone arg rows = x.shape[0]
#pragma hone arg columns = x.shape[1]
#pragma hone grid ceil_div(columns, COLUMNS), ceil_div(rows, ROWS)
#pragma hone block 32
template <int ROWS, int COLUMNS, int SWIZZLE>
__global__ void k(float* y, const __grid_constant__ CUtensorMap x, int rows, int columns) {
  __shared__ alignas(1024) float tile[ROWS * COLUMNS];
  __shared__ uint64_t barrier;
  const unsigned to = __cvta_generic_to_shared(tile), signal = __cvta_generic_to_shared(&barrier);
  const int left = blockIdx.x * COLUMNS, top = blockIdx.y * ROWS;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(signal) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal), "n"(ROWS * COLUMNS * 4));
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(&x), "r"(left), "r"(top), "r"(signal) : "memory");
  }
  __syncthreads();
  for (unsigned is_done = 0; is_done == 0;) {
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
                 : "=r"(is_done) : "r"(signal) : "memory");
  }
  for (int i = threadIdx.x; i < ROWS * COLUMNS; i += 32) {
    const int row = top + i / COLUMNS, column = left + i % COLUMNS;
    const int place = SWIZZLE == 0 ? i : i ^ (i / 32 % (SWIZZLE / 16) * 4);
    if (row < rows && column < columns) y[row * columns + column] = tile[place];
  }
})cuda";

struct Tiles : Fixture {
  /// Of `memory`, whose rows have 80 elements.
  Tensor part(std::int64_t rows, std::int64_t columns, std::int64_t offset = 0, std::int64_t stride = 80) {
    return {memory.data() + offset, {rows, columns}, {stride, 1}, device()};
  }
  bool has_tensor_maps() {
    return load("__global__ void k(float*) {}", {.directives = {"block 1", "grid device.cc >= 90"}})
               .prepare(y)
               .grid()
               .x == 1;
  }
  bool holds(int rows, int columns, int offset, int stride = 80) const {
    const std::vector<float> found = y.to_vector();
    for (int i = 0; i < rows * columns; ++i) {
      const int expected = offset + i / columns * stride + i % columns;
      if (found[i] != static_cast<float>(expected)) return false;
    }
    return true;
  }

  Buffer<float> memory = counting<float>(4000);
  Buffer<float> y = filled(4000, -1.0F);
  const Kernel k = load(tiles);
};

TEST_CASE_FIXTURE(Tiles, "a tensor map is encoded for each config and each launch, in trials too") {
  const Tensor output(y.data(), {37, 70}, device());
  if (!has_tensor_maps()) {
    CHECK_ERROR(ArgumentError, k(output, part(37, 70)), "tensor_map x", "compute capability 9.0");
    return;
  }
  k(output, part(37, 70));
  CHECK_RESULT(holds(37, 70, 0));
  const Plan plan = k.prepare(output, part(37, 70));
  CHECK(plan.trials().size() == 4);
  CHECK(std::ranges::count(plan.trials(), Trial::Status::ok, &Trial::status) == 4);
  k(output, part(37, 70, 84));
  CHECK_RESULT(holds(37, 70, 84));

  const Kernel swizzled = k.with("SWIZZLE", 128).with(TuneMode::off);
  swizzled(y, part(20, 50, 8));
  CHECK_RESULT(holds(20, 50, 8));
  swizzled(y, part(1, 9, 4, 9));
  CHECK_RESULT(holds(1, 9, 4));
  swizzled(y, part(3, 40, 12, 0));
  CHECK_RESULT(holds(3, 40, 12, 0));
  swizzled(y, part(0, 9));
}

TEST_CASE_FIXTURE(Tiles,
                  "a tensor or a box that no tensor map can describe is an error that names the limit") {
  CHECK_ERROR(ArgumentError, k(y, memory), "must have 2 dimensions, as its box does, but has 1");
  CHECK_ERROR(ArgumentError, k(y, 1), "'x'", "takes a tensor");
  if (!has_tensor_maps()) return;
  CHECK_ERROR(ArgumentError, k(y, part(8, 8, 1)), "'x' aligned to 16 bytes");
  CHECK_ERROR(ArgumentError, k(y, part(8, 8, 0, 9)), "x.stride[0] to be a multiple of 16 bytes (4 elements)");
  CHECK_ERROR(ArgumentError, k(y, part(8, 8, 800, -80)), "x.stride[0]", "from 0");
  CHECK_ERROR(ArgumentError, k(y, Tensor(memory.data(), {8, 8}, {80, 2}, device())), "x.stride[1] to be 1");
  const auto boxed = [&](int rows, int columns, int swizzle) {
    k.with("SWIZZLE", swizzle).with(Config{{"ROWS", rows}, {"COLUMNS", columns}})(y, part(8, 8));
  };
  CHECK_ERROR(ConfigError, boxed(512, 32, 0), "from 1 to 256");
  CHECK_ERROR(ConfigError, boxed(256, 256, 0), "bytes of shared memory");
  CHECK_ERROR(ConfigError, boxed(8, 2, 0), "a multiple of 16 bytes");
  CHECK_ERROR(ConfigError, boxed(8, 32, 64), "fit in the bytes of the swizzle");
  CHECK_ERROR(ArgumentError, boxed(8, 4, 16), "0, 32, 64 or 128");
}

TEST_CASE_FIXTURE(Tiles, "a tensor map may be a field of a struct") {
  if (!has_tensor_maps()) return;
  std::string source = tiles;
  const auto replace = [&](std::string_view old, std::string_view text) {
    source.replace(source.find(old), old.size(), text);
  };
  replace("#pragma hone tune ROWS", "struct Params { int unused; CUtensorMap x; };\n#pragma hone tune ROWS");
  replace("CUtensorMap x, int rows", "Params p, int rows");
  for (const char* use : {"x box", "x\n#pragma hone arg", "x.shape[0]", "x.shape[1]", "x), \"r\"(left)"})
    replace(use, std::string("p.") + use);
  load(source)(y, Fields{{"unused", 0}, {"x", part(16, 80)}});
  CHECK(engine.stats().trials > 1);
  CHECK_RESULT(holds(16, 80, 0));
}

TEST_CASE_FIXTURE(Tiles, "a tensor map has no more rows than a signed coordinate reaches") {
  if (!has_tensor_maps()) {
    MESSAGE("skipped: the device has no tensor maps");
    return;
  }
  const Kernel first = load(tiles, {.directives = {"grid 1", "arg rows = 1"}}).with(TuneMode::off);
  // All its rows lie in one place.
  first(y, part(1LL << 31, 8, 4, 0));
  CHECK_RESULT(holds(1, 8, 4));
  CHECK_ERROR(ArgumentError, first(y, part((1LL << 31) + 1, 8, 4, 0)), "x.shape[0] from 1 to 2^31");
}

TEST_CASE_FIXTURE(Fixture, "a kernel can name CUtensorMap, whether or not a header defines it") {
  std::ofstream(folder / "own.cuh") << "struct alignas(64) CUtensorMap { char bytes[128]; };";
  Buffer<int> y = filled(1, 0);
  int expected = 0;
  for (const char* opening : {"", "#include <cstdint>", "#include <cuda.h>", "#include \"own.cuh\"",
                              "struct CUtensorMap { char bytes[128]; };"}) {
    CAPTURE(opening);
    load(
        std::string(opening) + "\n" + one_thread + "__global__ void k(int* y) { *y += sizeof(CUtensorMap); }",
        {.includes = {folder / ""}})(y);
    expected += 128;
  }
  CHECK_RESULT(y.to_vector()[0] == expected);
}

}  // namespace
}  // namespace hone::testing
