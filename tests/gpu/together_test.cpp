// Blocks that run together on a GPU: clusters, cooperative grids, and kernels that overlap.
#include "integration/fixture.h"
#include "support/driver.h"

namespace hone::testing {
namespace {

/// Each block writes the number of the next in its cluster, which it reads from that one's shared memory.
const std::string neighbours = R"(
  #include <cooperative_groups.h>
  #pragma hone block 32
  #pragma hone grid next.size
  __global__ void DIMENSIONS k(int* next) {
    __shared__ int own;
    const auto cluster = cooperative_groups::this_cluster();
    own = blockIdx.x;
    cluster.sync();
    next[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
  })";

std::vector<int> neighbours_in(int cluster, int blocks) {
  std::vector<int> next(blocks);
  for (int i = 0; i < blocks; ++i) next[i] = i - i % cluster + (i + 1) % cluster;
  return next;
}

TEST_CASE_FIXTURE(Fixture, "clusters of up to 16 blocks reach each other's shared memory, in trials too") {
  const Kernel k =
      load(neighbours, {.defines = {"DIMENSIONS="}, .directives = {"tune C = 1, 2, 8, 16", "cluster C"}});
  Buffer<int> next(device(), 32);
  for (const int size : {1, 2, 8, 16}) {
    k.with(Config{{"C", size}})(next);
    CHECK_RESULT(next.to_vector() == neighbours_in(size, 32));
  }
  const auto of_eight = [](const std::map<std::string, Tensor>& results) {
    return static_cast<const int*>(results.at("next").data())[7] == 0 &&
           static_cast<const int*>(results.at("next").data())[0] == 1;
  };
  CHECK_RESULT(k.verify(of_eight).prepare(next).cluster().x == 8);
}

TEST_CASE_FIXTURE(Fixture, "a kernel's own __cluster_dims__ hold") {
  Buffer<int> next(device(), 12);
  const Kernel k = load(
      neighbours, {.defines = {"DIMENSIONS=__cluster_dims__(C)"}, .directives = {"tune macro C = 8, 4"}});
  k(next);
  CHECK_RESULT(next.to_vector() == neighbours_in(4, 12));
  const Plan plan = k.prepare(next);
  CHECK(plan.cluster() == Dim3{4, 1, 1});
  CHECK(contains(plan.trials().back().detail, "the cluster (8, 1, 1) does not divide the grid (12, 1, 1)"));

  const auto with = [&](const std::string& size, const std::string& directive) {
    return load(neighbours,
                {.defines = {"DIMENSIONS=__cluster_dims__(" + size + ")"}, .directives = {directive}});
  };
  CHECK_ERROR(ConfigError, with("4", "cluster 2")(next), "is (2, 1, 1)", "__cluster_dims__ are (4, 1, 1)");
  CHECK_ERROR(ConfigError, with("32", "grid 32")(next), "cannot hold a cluster of 32");
  for (const std::string size : {"", "1"}) {
    with(size, "cluster 1")(next);
    CHECK_RESULT(next.to_vector() == neighbours_in(1, 12));
  }
}

TEST_CASE_FIXTURE(Fixture,
                  "a cooperative grid waits for all its blocks: in trials, in clusters, and in a graph") {
  const std::string source = R"(
    #include <cooperative_groups.h>
    #pragma hone tune BLOCK = 128, 1024
    #pragma hone block BLOCK
    #pragma hone grid occupancy * device.processors
    #pragma hone cooperative
    __global__ void k(int* counts) {
      if (threadIdx.x == 0) atomicAdd(counts, 1);
      cooperative_groups::this_grid().sync();
      if (threadIdx.x == 0 && *(volatile int*)counts != gridDim.x) atomicAdd(counts + 1, 1);
      cooperative_groups::this_grid().sync();
      if (threadIdx.x + blockIdx.x == 0) counts[0] = 0, counts[2] += 1;
    })";
  Buffer<int> counts = filled(3, 0);
  const Kernel k = load(source);
  k(counts);
  const Plan plan = k.prepare(counts);
  CHECK(std::ranges::count(plan.trials(), Trial::Status::ok, &Trial::status) == 2);
  load(source, {.directives = {"cluster 2", "grid occupancy * device.processors / 4 * 2", "pdl"}})
      .with(Config())(counts);
  CHECK_RESULT(counts.to_vector() == std::vector{0, 0, 2});

  // This one is cold, so the driver is asked for its occupancy during the capture.
  const Stream stream = Stream::create(device());
  CUgraph graph = nullptr;
  DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  k.with(Config{{"BLOCK", 64}}).on(stream)(counts);
  DRIVER(cuStreamEndCapture, stream.handle(), &graph);
  CUgraphExec executable = nullptr;
  DRIVER(cuGraphInstantiate, &executable, graph, 0);
  DRIVER(cuGraphLaunch, executable, stream.handle());
  CHECK_RESULT(counts.to_vector(stream) == std::vector{0, 0, 3});
  DRIVER(cuGraphExecDestroy, executable);
  DRIVER(cuGraphDestroy, graph);
}

TEST_CASE_FIXTURE(Fixture, "with pdl, a kernel begins while the one ahead of it runs") {
  const std::string source = one_thread + R"(
    __global__ void k(volatile int* flags, bool is_ahead) {
      if (!is_ahead) return void(flags[0] = 1);
      asm volatile("griddepcontrol.launch_dependents;");
      for (const long long start = clock64(); flags[0] == 0 && clock64() - start < 500'000'000;) {}
      flags[1] = flags[0];
    })";
  const Kernel plain = load(source);
  const Stream stream = Stream::create(device());
  for (const bool overlaps : {false, true}) {
    const Kernel behind = overlaps ? load(source, {.directives = {"pdl"}}) : plain;
    Buffer<int> flags = filled(2, 0);
    behind.prepare(flags, false);
    plain.on(stream)(flags, true);
    behind.on(stream)(flags, false);
    CHECK_RESULT(flags.to_vector(stream) == std::vector{1, overlaps ? 1 : 0});
  }
  CHECK(engine.stats().compiles == 1);
}

}  // namespace
}  // namespace hone::testing
