// Candidates and references that crash, hang or cannot be copied.
#include "integration/rivals.h"

namespace hone::testing {
namespace {

Trial::Status status_of(const Plan& plan, int mode) {
  const auto trial = std::ranges::find(plan.trials(), Config{{"MODE", mode}}, &Trial::config);
  REQUIRE(trial != plan.trials().end());
  return trial->status;
}

TEST_CASE_FIXTURE(Fixture, "candidates that fail to compile, fault or hang are recorded and skipped" *
                               doctest::skip(!kernels_run())) {
  const Source source{"test.cu", dawdle + one_thread + R"(
    #pragma hone tune MODE = 0, 1, 2, 3, 4, 5
    template <int MODE> __global__ void k(int* x, uint64_t wild) {
      static_assert(MODE != 1, "no such mode");
      if (MODE == 0) dawdle();
      if (MODE == 2) *(volatile int*)wild = 1;
      if (MODE == 3) while (*(volatile int*)x >= 0) {}
      if (MODE == 4) __trap();
      *x += 1;
    })"};
  Settings impatient = settings();
  impatient.timeout = 3;
  Buffer<int> x = filled(1, 41);
  const Kernel k = Engine(impatient).load(source, "k");
  k(x, 16);
  CHECK(x.to_vector()[0] == 42);
  const Plan plan = k.prepare(x, 16);
  CHECK(plan.config()["MODE"] == 5);
  CHECK(status_of(plan, 1) == Trial::Status::compile_failed);
  CHECK(status_of(plan, 2) == Trial::Status::crashed);
  CHECK(status_of(plan, 3) == Trial::Status::timed_out);
  CHECK(status_of(plan, 4) == Trial::Status::crashed);
  for (const Trial& trial : plan.trials()) {
    if (trial.config["MODE"] == 1) CHECK(contains(trial.detail, "no such mode"));
    if (trial.config["MODE"] == 2)
      CHECK(contains(trial.detail, device().is_cuda() ? "ILLEGAL_ADDRESS" : "SIGSEGV"));
  }

  engine.load(source, "k")(x, 16);
  CHECK(x.to_vector()[0] == 43);
  CHECK(engine.stats().trials + engine.stats().compiles == 0);
}

TEST_CASE_FIXTURE(Fixture, "a reference that faults means one warning, the default and no record" *
                               doctest::skip(!kernels_run())) {
  Buffer<int> x(device(), 1);
  const std::string source = rivals("T* x", "__trap();", "");
  CHECK(load(source).prepare(x).trials().empty());
  CHECK(load(source).with(TuneMode::off).prepare(x).trials().empty());
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "the reference, Config(MODE=0), failed"));
}

TEST_CASE_FIXTURE(Fixture, "a launch that leaves its output unwritten vouches for no config" *
                               doctest::skip(!kernels_run())) {
  const std::string source = rivals("T* y, int n", "for (int i = 0; i < n; ++i) y[i] = 1;",
                                    "for (int i = 0; i < n / 4 * 4; ++i) y[i] = 1;");
  Buffer<int> y(device(), 7);
  for (const int n : {0, 7}) load(source, {.directives = {"output y"}})(y, n);
  CHECK(y.to_vector() == std::vector(7, 1));
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "wrote nothing"));
}

TEST_CASE_FIXTURE(Fixture, "past the cap on memory, nothing is tuned and the default serves") {
  Settings frugal = settings();
  frugal.trial_memory = 1 << 20;
  const Engine capped(frugal);
  const Kernel k = capped.load(Source{"test.cu", rivals("T* x", "*x += 1;", "*x += 1;")}, "k");
  Buffer<int> small(device(), 16);
  Buffer<int> large(device(), 1 << 20);
  const bool has_won = fast_one_wins(k, small);
  CHECK_RESULT(has_won);
  k(large);
  CHECK_FALSE(fast_one_wins(k, large));
  CHECK(capped.stats().trials == 2);
  CHECK_RESULT(large.to_vector()[0] == 1);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "nearest record"));
  CHECK(contains(logged()[0], "MiB"));
}

TEST_CASE_FIXTURE(Fixture,
                  "without isolation trials run in this process, still on copies and still checked") {
  Settings in_process = settings();
  in_process.isolate = false;
  const Engine local(in_process);
  Buffer<int> x = filled(1, 41);
  const Kernel good = local.load(Source{"good.cu", rivals("T* x", "*x += 1;", "*x += 1;")}, "k");
  good(x);
  CHECK_RESULT(x.to_vector()[0] == 42);
  CHECK_RESULT(fast_one_wins(good, x));
  const Plan plan = local.load(Source{"bad.cu", rivals("T* x", "*x += 1;", "*x += 2;")}, "k").prepare(x);
  CHECK_RESULT(status_of(plan, 1) == Trial::Status::wrong_result);
  CHECK(local.stats().trials == 4);

  // Only in this process does a host address mean anything.
  if (device().is_cuda()) return;
  int runs = 0;
  const std::string count = "++*(int*)address;";
  local.load(Source{"count.cu", rivals("T* x, uint64_t address", count, count)}, "k")
      .prepare(x, reinterpret_cast<std::uintptr_t>(&runs));
  CHECK(runs > 2);
}

}  // namespace
}  // namespace hone::testing
