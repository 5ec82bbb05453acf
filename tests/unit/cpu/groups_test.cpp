// What only the CPU's <cooperative_groups.h> does. tests/kernels checks what it shares with CUDA's.
#include "unit/cpu/kernels.h"

namespace hone::testing {
namespace {

const std::string header = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n";

TEST_CASE("a tile made at run time ends with its block, and a bad size is an error") {
  const Kernel kernel(header + R"(
    __global__ void kernel(int* sizes, unsigned size) {
      const cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), size);
      tile.sync();
      sizes[threadIdx.x] = tile.size();
    })");
  std::vector<int> sizes(43), expected(43, 8);
  std::fill(expected.begin() + 40, expected.end(), 3);
  kernel(linear(1, 43), sizes.data(), 8U);
  CHECK(sizes == expected);
  for (const unsigned size : {0U, 3U, 64U})
    CHECK_ERROR(DeviceError, kernel(linear(1, 43), sizes.data(), size), "tiled_partition", "16 or 32");
}

TEST_CASE("a tile of an impossible size is refused") {
  const auto kernel = [](const std::string& body) {
    return make_request(header + "__global__ void kernel() { auto block = cg::this_thread_block(); " + body +
                        " }");
  };
  check_refused(kernel("cg::tiled_partition<12>(block);"), {"power of two"});
  check_refused(kernel("cg::tiled_partition<16>(cg::tiled_partition<8>(block));"),
                {"larger than its parent"});
}

TEST_CASE("a grid group is valid only in a cooperative launch") {
  const Kernel kernel(header + R"(
    __global__ void kernel(bool* valid, bool waits) {
      if (waits) cg::this_grid().sync();
      if (cg::this_grid().thread_rank() == 0) *valid = cg::this_grid().is_valid();
    })");
  bool valid = true;
  Geometry geometry = linear(3, 32);
  kernel(geometry, &valid, false);
  CHECK_FALSE(valid);
  CHECK_ERROR(DeviceError, kernel(geometry, &valid, true), "kernel.cu:5", "cooperative");
  geometry.is_cooperative = true;
  kernel(geometry, &valid, true);
  CHECK(valid);
}

}  // namespace
}  // namespace hone::testing
