// What must compile with the NVRTC that HONE_NVRTC names, for the GPU under test.
#include <cstdio>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

struct Release : Fixture {
  Release() {
    const char* folder_of_nvrtc = std::getenv("HONE_NVRTC");
    if (folder_of_nvrtc != nullptr && !std::filesystem::exists(folder_of_nvrtc)) {
      std::printf("skipped: there is no %s; './dev test --frameworks' installs it\n", folder_of_nvrtc);
      std::exit(77);
    }
  }

  Kernel example(const std::string& name) const {
    return engine.load(HONE_SOURCE_DIR "/examples/" + name + "/" + name + ".cu", name).with(TuneMode::off);
  }

  int capability() const {
    return static_cast<int>(load("#pragma hone grid device.cc\n#pragma hone block 1\n__global__ void k() {}")
                                .on(device())
                                .prepare()
                                .grid()
                                .x);
  }
};

TEST_CASE_FIXTURE(Release, "hone's standard headers, and the narrow floats") {
  const Kernel k = load(one_thread + R"(
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    #include <cuda_fp8.h>
    #include "standard.cuh"
    __global__ void k(unsigned* y) {
      using Float = std::numeric_limits<float>;
      for (const float x : {INFINITY, NAN, float(HUGE_VAL), Float::signaling_NaN(), Float::denorm_min()})
        *y++ = __float_as_uint(x);
      *y++ = __half_as_ushort(std::numeric_limits<__half>::lowest());
      const __nv_bfloat16_raw most = std::numeric_limits<__nv_bfloat16>::max();
      *y++ = most.x;
      *y++ = __nv_fp8_e4m3(1.0f).__x;
    })",
                        {.includes = {HONE_SOURCE_DIR "/tests/library"}});
  Buffer<unsigned> y(device(), 8);
  CHECK_NOTHROW(k(y));
  CHECK_RESULT(y.to_vector() == std::vector<unsigned>{0x7f800000, 0x7fc00000, 0x7f800000, 0x7fa00000, 1,
                                                      0xfbff, 0x7f7f, 0x38});
}

TEST_CASE_FIXTURE(Release, "the instructions that only one chip has") {
  const Kernel k = load(one_thread + R"(
    __global__ void k() {
    #if __CUDA_ARCH__ >= 900
      asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    #endif
    #if __CUDA_ARCH__ / 100 == 10
      asm volatile("tcgen05.fence::before_thread_sync;");
    #endif
    })");
  CHECK_NOTHROW(k.on(device()).prepare());
}

TEST_CASE_FIXTURE(Release, "the examples on rows") {
  Buffer<f16> x(device(), 1024), y(device(), 1024), weight(device(), 256);
  CHECK_NOTHROW(example("softmax")(y.view({4, 256}), x.view({4, 256})));
  CHECK_NOTHROW(example("rmsnorm")(y.view({4, 256}), x.view({4, 256}), weight, 1e-5F));
}

TEST_CASE_FIXTURE(Release, "the examples on tensor cores, which use wgmma on Hopper alone") {
  Buffer<bf16> x(device(), 4096), y(device(), 4096);
  const auto in = [&](const std::vector<std::int64_t>& shape) { return Tensor(x.data(), shape, device()); };
  const auto out = [&](const std::vector<std::int64_t>& shape) { return Tensor(y.data(), shape, device()); };
  const Kernel matmul = example("matmul"), attention = example("attention");
  const Tensor square = in({64, 64}), heads = in({1, 1, 64, 64});
  // A config that did not compile would give way to one on other cores.
  const int cc = capability();
  const std::string cores = cc == 90   ? "hone::Cores::wgmma"
                            : cc >= 80 ? "hone::Cores::mma"
                                       : "hone::Cores::plain";
  for (const Plan& plan :
       {matmul.prepare(out({64, 64}), square, square),
        matmul.with("activation", "gelu").prepare(out({1, 64}), in({1, 64}), square, in({64})),
        attention.prepare(out({1, 1, 64, 64}), heads, heads, heads),
        attention.prepare(out({1, 2, 1, 64}), in({1, 2, 1, 64}), heads, heads)})
    CHECK(plan.config()["CORES"] == cores);
  for (const int splits : {1, 2}) {
    const Config fitted{{"CORES", cores}, {"GRAIN", 8}, {"SPLITS", splits}};
    CHECK_NOTHROW(matmul.with(fitted).prepare(out({24, 64}), in({24, 64}), square));
  }
}

TEST_CASE_FIXTURE(Release, "a pipeline with all that the GPU has: TMA, multicast and warps that only load") {
  Buffer<int> x(device(), 1024), y(device(), 1024);
  const Kernel fold =
      engine.load(HONE_SOURCE_DIR "/tests/tile/kernels.cu", "fold")
          .with(Config::from_json(
              R"({"block_sizes": [)" + std::string(capability() >= 90 ? "32" : "16") +
              R"(], "indexing": "tensor_descriptor", "num_stages": 2, "range_warp_specializes": [true]})"))
          .with("CLUSTER", capability() >= 90 ? 2 : 1);
  CHECK_NOTHROW(fold(y.view({32, 32}), x.view({32, 32}), Tensor(x.data(), {16, 32}, device())));
}

}  // namespace
}  // namespace hone::testing
