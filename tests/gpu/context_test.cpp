// The engine among an application's own contexts, streams and graphs.
#include <latch>
#include <thread>

#include "integration/fixture.h"
#include "support/driver.h"

namespace hone::testing {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent, &context);
  return context;
}

TEST_CASE_FIXTURE(Fixture, "a warm kernel runs in a second context, and leaves it current") {
  const Kernel k = load(axpy_source);
  Buffer<float> first = filled(100, 1.0F);
  k(first, first, 1, 100);
  CHECK_RESULT(first.to_vector()[99] == 2);
  std::jthread([&] {
    CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
    DRIVER(cuCtxCreate, &context, nullptr, 0, 0);
#else
    DRIVER(cuCtxCreate, &context, 0, 0);
#endif
    {
      Buffer<float> second = filled(100, 2.0F);
      k(second, second, 1, 100);
      CHECK(current_context() == context);
      CHECK_RESULT(second.to_vector()[99] == 4);
    }
    DRIVER(cuCtxDestroy, context);
  }).join();
  k(first, first, 1, 100);
  CHECK_RESULT(first.to_vector()[99] == 4);
  CHECK(engine.stats().compiles == 2);
}

TEST_CASE_FIXTURE(Fixture, "a cold launch during a capture keeps the graph valid and stores no record") {
  const Kernel k = load(axpy_source);
  Buffer<float> y = filled(100, 1.0F);
  const Stream stream = Stream::create(device());
  CUgraph graph = nullptr;
  DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  k.on(stream)(y, y, 1, 100);
  k.on(stream)(y, y, 1, 100);
  DRIVER(cuStreamEndCapture, stream.handle(), &graph);
  CHECK(engine.stats().trials == 0);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "captured"));
  if (kernels_run()) {
    CUgraphExec executable = nullptr;
    DRIVER(cuGraphInstantiate, &executable, graph, 0);
    for (int i = 0; i < 2; ++i) DRIVER(cuGraphLaunch, executable, stream.handle());
    CHECK(y.to_vector(stream)[99] == 16);
    DRIVER(cuGraphExecDestroy, executable);
  }
  DRIVER(cuGraphDestroy, graph);
  k.on(stream)(y, y, 1, 100);
  CHECK(engine.stats().trials == 2);
}

TEST_CASE_FIXTURE(Fixture, "a capture stays valid in every mode, and beside a background tuning") {
  const Stream stream = Stream::create(device());
  Buffer<float> small = filled(100, 1.0F);
  Buffer<float> large = filled(1000, 1.0F);
  for (const bool isolate : {true, false}) {
    CAPTURE(isolate);
    std::latch capturing(1);
    Settings own = settings();
    own.cache_dir = folder / (isolate ? "isolated" : "in process");
    own.isolate = isolate;
    own.log = LogLevel::info;
    own.on_log = [&](LogLevel, std::string_view message) {
      if (message.starts_with("tuning")) capturing.wait();
    };
    const Engine fresh(own);
    const Kernel k =
        fresh.load(Source{"test.cu", axpy_source}, "k", {.directives = {"any_shape"}}).on(stream);
    k.with(TuneMode::background)(small, small, 0, 100);

    CUgraph graph = nullptr;
    DRIVER(cuStreamBeginCapture, stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_ERROR(NotCachedError, k.with(TuneMode::cached_only)(large, large, 0, 1000), "cached-only");
    k.with(TuneMode::off)(large, large, 0, 1000);
    k.with(TuneMode::background)(large, large, 0, 1000);
    capturing.count_down();
    fresh.wait();
    // Now there is a record: the first takes over, and the second borrows it.
    CHECK(k.with(TuneMode::background).prepare(small, small, 0, 100).trials().size() == 2);
    CHECK(k.prepare(large, large, 0, 1000).trials().size() == 2);
    k(large, large, 0, 1000);
    DRIVER(cuStreamEndCapture, stream.handle(), &graph);
    DRIVER(cuGraphDestroy, graph);
    CHECK(fresh.stats().trials == 2);
  }
}

TEST_CASE_FIXTURE(Fixture, "trials see what a producer still queued on the stream will write" *
                               doctest::skip(!kernels_run())) {
  const Kernel produce = load(one_thread + R"(
    __global__ void k(int* x, int64_t cycles) { for (auto start = clock64(); clock64() - start < cycles;) {} *x = 7; })");
  // On stale data the reference would fault, and the launch would warn.
  const Kernel consume = load(one_thread + R"(
    #pragma hone tune A = 1, 2
    template <int A> __global__ void k(int* y, const int* x) { if (*x != 7) __trap(); *y = *x; })");
  Buffer<int> x(device(), 1);
  Buffer<int> y(device(), 1);
  const Stream stream = Stream::create(device());
  produce.prepare(x, 0);
  consume.with(Config()).prepare(y, x);
  TuneMode mode = TuneMode::on;
  SUBCASE("on") {}
  SUBCASE("background") { mode = TuneMode::background; }
  produce.on(stream)(x, 1'000'000'000);
  consume.with(mode).on(stream)(y, x);
  engine.wait();
  CHECK(y.to_vector(stream)[0] == 7);
  CHECK(engine.stats().trials == 2);
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(Fixture, "a stream, or a raw pointer into the GPU, is refused beside host tensors") {
  const Kernel k = load(axpy_source);
  std::vector host(4, 1.0F);
  Buffer<float> y(device(), 4);
  CHECK_ERROR(ArgumentError, k.on(Stream::create(device()))(host, host, 1, 4), "CUDA stream", "'y'");
  CHECK_ERROR(ArgumentError, k(host, y.data(), 1, 4), "'x'", "cuda:0", "cpu");
  CHECK_ERROR(ArgumentError, k(host.data(), y.data(), 1, 4), "'x'", "cuda:0", "cpu");
}

}  // namespace
}  // namespace hone::testing
