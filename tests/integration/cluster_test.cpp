// Clusters, cooperative grids and `occupancy`: what runs, what is ruled out, and what is an error.
// tests/gpu checks what the driver is told, and that blocks do run together.
#include "integration/fixture.h"

namespace hone::testing {
namespace {

/// Adds one to each element, with any geometry.
const std::string count_source = R"(
__global__ void k(int* y, int n) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int stride = gridDim.x * gridDim.y * gridDim.z * blockDim.x;
  for (int i = block * blockDim.x + threadIdx.x; i < n; i += stride) y[i] += 1;
})";

struct Counting : Fixture {
  Kernel with(std::vector<std::string> directives) const {
    return load(count_source, {.directives = std::move(directives)});
  }

  /// The value of an expression that reads no occupancy.
  std::uint32_t value_of(const std::string& expression) {
    return with({"block 1", "grid " + expression}).prepare(y, 1).grid().x;
  }

  Buffer<int> y = filled(1000, 0);
};

std::size_t count_of(const Plan& plan, Trial::Status status) {
  return std::ranges::count(plan.trials(), status, &Trial::status);
}

TEST_CASE_FIXTURE(Counting, "a cluster that the device lacks or that does not divide the grid is ruled out") {
  const bool has_clusters = value_of("device.max_cluster") > 1;
  const Kernel k = with({"tune C = 32, 16, 3, 1", "cluster C", "grid n / 10", "block 32", "key 0"});
  const Plan first = k.with(TuneMode::off).prepare(y, 160);
  CHECK(first.cluster() == Dim3{has_clusters ? 16U : 1U, 1, 1});
  CHECK(k.with(TuneMode::off).prepare(y, 90).cluster().x == (has_clusters ? 3 : 1));

  k(y, 480);
  CHECK_RESULT(y.to_vector()[479] == 1);
  CHECK(count_of(k.prepare(y, 480), Trial::Status::ok) == (has_clusters ? 3 : 1));
  // Whichever won, only one config divides this grid.
  CHECK(k.prepare(y, 70).config() == Config{{"C", 1}});
  k(y, 70);
  CHECK_RESULT(y.to_vector()[69] == 2);
}

TEST_CASE_FIXTURE(Counting, "a cluster that nothing can mend is an error that names the limit") {
  const Kernel k = with({"cluster 2, n", "grid 4, 48", "block 32"});
  if (value_of("device.max_cluster") == 1) {
    CHECK_ERROR(ArgumentError, k(y, 1), "cluster.x is 2", "has no clusters", "9.0");
    return;
  }
  CHECK(k.prepare(y, 8).cluster() == Dim3{2, 8, 1});
  k(y, 8);
  CHECK_RESULT(y.to_vector()[7] == 1);
  CHECK_ERROR(ArgumentError, k(y, 5), "grid.y is 48", "'cluster 2, n' does not divide", "n = 5");
  CHECK_ERROR(ArgumentError, k.grid(3, 2)(y, 2), "grid.x is 3", "does not divide");
  CHECK_ERROR(ArgumentError, k(y, 12), "blocks in a cluster is 24", "1 to 16");
  CHECK_ERROR(ArgumentError, k(y, 0), "cluster.y is 0", "1 to 16");
  CHECK_ERROR(ArgumentError, with({"cluster 1, 1, 2", "grid 4", "block 1"})(y, 1), "grid.z is 1");
  CHECK_ERROR(ConfigError, with({"cluster 2", "grid 2 * occupancy + 1", "block 1"})(y, 1),
              "the cluster (2, 1, 1) does not divide the grid");
}

TEST_CASE_FIXTURE(Counting, "occupancy sizes a cooperative grid, for each config, in trials too") {
  const Kernel k = with({"tune B = 64, 1024", "block B", "cooperative", "key 0",
                         "let RESIDENT = occupancy * device.processors", "grid min(RESIDENT, n)"});
  CHECK(k.prepare(y, 0).grid().x == 0);
  CHECK(engine.stats().compiles == 0);
  k(y, 1000);
  CHECK_RESULT(y.to_vector() == std::vector(1000, 1));
  CHECK(count_of(k.prepare(y, 1000), Trial::Status::ok) == 2);
  CHECK(k.prepare(y, 1).grid().x == 1);
  CHECK(k.prepare(y, 0).grid().x == 0);
  CHECK(logged().empty());

  const std::uint32_t processors = value_of("device.processors");
  CHECK(k.with(Config{{"B", 1024}}).prepare(y, 1 << 20).grid().x == 2 * processors);
  CHECK(k.with(Config{{"B", 64}}).prepare(y, 1 << 20).grid().x == (device().is_cuda() ? 32 : 2) * processors);
}

TEST_CASE_FIXTURE(Counting, "occupancy follows the shared memory of each launch, up to the device's limit") {
  const Kernel k = with({"block 32", "shared device.max_shared / n", "grid occupancy"});
  // More sizes than are remembered.
  for (int round = 0; round < 2; ++round) {
    std::uint32_t last = 0;
    for (int n = 1; n <= 12; ++n) {
      const std::uint32_t blocks = k.prepare(y, n).grid().x;
      CHECK(blocks >= last);
      CHECK((device().is_cuda() ? std::cmp_less_equal(blocks, n) && std::cmp_greater_equal(2 * blocks, n)
                                : blocks == 2));
      last = blocks;
    }
  }
  k(y, 1);
  CHECK_RESULT(y.to_vector()[0] == 1);
  CHECK_ERROR(ConfigError, with({"block 1024", "grid occupancy / 4"})(y, 1), "grid.x is 0", "occupancy = 2");
}

TEST_CASE_FIXTURE(Counting, "a cooperative grid that is too large is ruled out, or names the limit") {
  const Kernel k = with({"tune G = 2048, 2, 4096", "grid G", "block 1024", "cooperative"});
  k(y, 1000);
  CHECK_RESULT(y.to_vector() == std::vector(1000, 1));
  const Plan plan = k.prepare(y, 1000);
  CHECK(plan.grid().x == 2);
  CHECK(count_of(plan, Trial::Status::does_not_fit) >= 1);
  const std::uint32_t limit = device().is_cuda() ? 2 * value_of("device.processors") : 1024;
  CHECK(k.with(Config()).grid(limit).prepare(y, 1).grid().x == limit);
  CHECK_ERROR(ConfigError, k.with(Config()).grid(limit, 2)(y, 1),
              "cooperative grid has " + std::to_string(2 * limit), "holds " + std::to_string(limit));
}

TEST_CASE_FIXTURE(Counting, "pdl runs on every device") {
  const Kernel k = load(R"(
    #if __CUDA_ARCH__ >= 900
    #include <cuda_device_runtime_api.h>
    #endif
    #pragma hone grid 1
    #pragma hone block 1
    #pragma hone pdl
    __global__ void k(int* y) {
    #if __CUDA_ARCH__ >= 900
      cudaTriggerProgrammaticLaunchCompletion();
      cudaGridDependencySynchronize();
    #endif
      *y += 1;
    })");
  for (int i = 0; i < 100; ++i) k(y);
  CHECK(engine.stats().memory_hits == 99);
  CHECK_RESULT(y.to_vector()[0] == 100);
}

TEST_CASE_FIXTURE(Counting, "only the grid can read occupancy, and the attributes take no value") {
  for (const char* directive :
       {"block occupancy", "require occupancy > 1", "arg n = occupancy", "let macro y0 = occupancy"})
    CHECK_ERROR(SourceError, load("int y0;" + count_source, {.directives = {directive}}), directive,
                "only 'grid'");
  CHECK_ERROR(SourceError, with({"let O = occupancy", "shared O"}), "'shared O'", "only 'grid'");
  CHECK_ERROR(SourceError, with({"cooperative 1"}), "write 'cooperative'");
  CHECK_ERROR(SourceError, with({"pdl", "pdl"}), "same subject");
  CHECK_ERROR(SourceError, with({"cluster 1, 1, 1, 1"}), "cluster x[, y[, z]]");
  CHECK(with({"option occupancy = 7", "grid 1", "block occupancy"}).prepare(y, 1).block().x == 7);
}

}  // namespace
}  // namespace hone::testing
