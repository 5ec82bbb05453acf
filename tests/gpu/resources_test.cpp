// What a plan says that its kernel takes must be what the driver says of the function that was launched.
#include "integration/fixture.h"
#include "support/driver.h"

namespace hone::testing {
namespace {

/// With 1,024 threads, each has 64 registers.
constexpr const char* greedy_kernel = R"(
  #pragma hone option HELD = 2
  #pragma hone option THREADS = 32
  #pragma hone option DYNAMIC = 0
  #pragma hone grid 1000
  #pragma hone block THREADS
  #pragma hone shared DYNAMIC
  template <int HELD, int THREADS> __global__ void __launch_bounds__(THREADS) k(float* x, int n) {
    __shared__ float stage[THREADS];
    float held[HELD];
    stage[threadIdx.x] = x[0];
    __syncthreads();
    #pragma unroll
    for (int i = 0; i < HELD; ++i) held[i] = x[i * n] + stage[n];
    for (int round = 0; round < n; ++round) {
      #pragma unroll
      for (int i = 0; i < HELD; ++i) held[i] = held[i] * held[(i + 7) % HELD] + 1;
    }
    #pragma unroll
    for (int i = 0; i < HELD; ++i) x[i * n] = held[i];
  })";

CUfunction function_launched_by(const Stream& stream, const auto& launch) {
  CUgraph graph = nullptr;
  DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch();
  DRIVER(cuStreamEndCapture, stream.handle(), &graph);
  CUgraphNode node = nullptr;
  std::size_t count = 1;
  DRIVER(cuGraphGetNodes, graph, &node, &count);
  CUDA_KERNEL_NODE_PARAMS parameters{};
  DRIVER(cuGraphKernelNodeGetParams, node, &parameters);
  DRIVER(cuGraphDestroy, graph);
  if (parameters.func == nullptr) DRIVER(cuKernelGetFunction, &parameters.func, parameters.kern);
  return parameters.func;
}

TEST_CASE_FIXTURE(Fixture,
                  "a plan's resources are those that the driver reports" * doctest::skip(!kernels_run())) {
  const Stream stream = Stream::create(device());
  Buffer<float> x = filled(1024, 0.0F);
  CUcontext context = nullptr;
  DRIVER(cuStreamGetCtx, stream.handle(), &context);
  DRIVER(cuCtxPushCurrent, context);
  CUdevice gpu = 0;
  DRIVER(cuCtxGetDevice, &gpu);
  int processors = 0, most_threads = 0;
  DRIVER(cuDeviceGetAttribute, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu);
  DRIVER(cuDeviceGetAttribute, &most_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, gpu);

  struct Case {
    int held, threads, dynamic;
    std::string limit;
  };
  for (const Case& given :
       {Case{2, 32, 0, "blocks"}, Case{2, 512, 0, "warps"}, Case{2, 64, 40000, "shared memory"},
        Case{80, 128, 0, "registers"}, Case{80, 1024, 0, "registers"}}) {
    INFO(given.held, " values in each of ", given.threads, " threads");
    const Kernel k = load(greedy_kernel)
                         .with("HELD", given.held)
                         .with("THREADS", given.threads)
                         .with("DYNAMIC", given.dynamic)
                         .on(stream);
    const Resources used = k.prepare(x, 1).resources().value_or(Resources());
    const CUfunction function = function_launched_by(stream, [&] { k(x, 1); });
    const auto attribute = [&](CUfunction_attribute name) {
      int value = 0;
      DRIVER(cuFuncGetAttribute, &value, name, function);
      return static_cast<std::uint32_t>(value);
    };
    CHECK(used.registers == attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
    CHECK(used.local == attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    CHECK((used.local != 0U) == (given.threads == 1024));
    CHECK(used.static_shared == 4 * given.threads);
    CHECK(used.dynamic_shared == given.dynamic);

    int blocks = 0;
    DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, given.threads, given.dynamic);
    const Occupancy occupancy = used.occupancy.value_or(Occupancy());
    CHECK(occupancy.blocks == blocks);
    CHECK(occupancy.fraction == doctest::Approx(1.0 * blocks * given.threads / most_threads));
    CHECK(occupancy.waves == doctest::Approx(1000.0 / (blocks * processors)));
    CHECK(std::ranges::count(occupancy.limits, given.limit) == 1);
  }
  DRIVER(cuCtxPopCurrent, &context);
}

}  // namespace
}  // namespace hone::testing
