// What an op runs: its choice of config, its fallbacks, its arguments and its errors.
#include <mutex>
#include <thread>

#include "integration/ops.h"

namespace hone::testing {
namespace {

TEST_CASE_FIXTURE(Ops, "an op is tuned as one, and the caller's memory sees it once") {
  Settings own = settings();
  SUBCASE("in a worker") {}
  SUBCASE("in this process") { own.isolate = false; }
  const Engine tuning(own);
  const Kernel kernel = tuning.load(adders, "add");
  const Kernel op = two_ways(tuning, kernel, kernel);
  const Stream stream = Stream::create(device());
  op.on(stream)(y, x, 100);
  synchronize(device(), stream);
  CHECK_RESULT(was_added(1));
  const Plan plan = op.prepare(y, x, 100);
  CHECK_RESULT(plan.config() == Config{{"WAY", 1}});
  CHECK(trial_of(plan, 0).status == Trial::Status::ok);
  CHECK(trial_of(plan, 1).status == Trial::Status::ok);
  CHECK(plan.types().at("y") == "i32");
  // The kernel's own BLOCK is not tuned.
  CHECK(tuning.stats().trials == 2);
  CHECK(tuning.stats().compiles == 2);
  CHECK(op.measure(y, x, 100) > 0);
  CHECK_RESULT(was_added(1));
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(Ops, "an op with nothing to run is not tuned on that") {
  const Kernel op = two_ways(engine, add, add);
  op(y, x, 0);
  CHECK(engine.stats().trials + engine.stats().compiles == 0);
  CHECK(op.prepare(y, x, 100).trials().size() == 2);
  op(y, x, 0);
  CHECK(was_added(0));
}

TEST_CASE_FIXTURE(Ops, "a variant that is wrong, crashes or overruns its scratch loses" *
                           doctest::skip(!kernels_run())) {
  const auto verdict = [&](const Kernel& first) {
    const Plan plan = two_ways(engine, first, add).prepare(y, x, 100);
    CHECK(plan.config()["WAY"] == 0);
    return trial_of(plan, 1);
  };
  const auto doing = [&](const std::string& work) {
    return load(one_thread + "__global__ void k(int* y, const int* x, int n) {" + work + "}");
  };
  CHECK(verdict(add.with("AMOUNT", 2)).status == Trial::Status::wrong_result);
  // Ops that begin alike share a record, which is made anew for each.
  CHECK(verdict(doing("__trap();")).status == Trial::Status::crashed);
  CHECK(contains(verdict(doing("for (int i = 0; i <= n; ++i) y[i] = i;")).detail,
                 "past the end of its 400 bytes"));
  CHECK(was_added(0));
}

TEST_CASE_FIXTURE(Ops, "a config with a launch that cannot run is ruled out before any other is issued") {
  std::vector<std::string> directives;
  std::string cause;
  SUBCASE("require") { directives = {"require n < 10"}, cause = "'require n < 10' does not hold"; }
  SUBCASE("cluster") { directives = {"cluster 3", "grid 4"}, cause = "cluster"; }
  SUBCASE("cooperative") { directives = {"cooperative", "grid 1000000"}, cause = "cooperative"; }
  SUBCASE("shared") { directives = {"shared 1000000"}, cause = "shared memory"; }
  SUBCASE("compile") { directives = {"option AMOUNT = \"text\""}, cause = "does not compile"; }
  const auto op_of = [&](const Engine& own) {
    return own.op("sum(y, x, n)", {"tune WAY = 0, 1"},
                  [good = own.load(adders, "add"), bad = own.load(adders, "add", {.directives = directives})](
                      Run& run, const Tensor& to, const Tensor& from, int n) {
                    run.launch(good, to, from, n);
                    if (run["WAY"] == 0) run.launch(bad, to, from, n);
                  });
  };
  const Kernel op = op_of(engine);
  CHECK_ERROR(Error, op.with(Config{{"WAY", 0}})(y, x, 100), "sum with Config(WAY=0): ", cause);
  for (int i = 0; i < 2; ++i) op.with(TuneMode::off)(y, x, 100);
  op(y, x, 100);
  CHECK_RESULT(was_added(3));
  const Plan plan = op.prepare(y, x, 100);
  CHECK(plan.config()["WAY"] == 1);
  CHECK(trial_of(plan, 1).is_default);

  const Engine later(settings());
  op_of(later).with(TuneMode::cached_only)(y, x, 100);
  CHECK(later.stats().compiles == 0);
}

TEST_CASE_FIXTURE(Ops, "an op uses clusters where the device has them") {
  const Kernel clustered = adder({"cluster 2", "grid 4"});
  const Kernel op = two_ways(engine, add, clustered, {"tune WAY = 1, 0"}).with(TuneMode::off);
  const bool has_clusters =
      adder({"grid device.max_cluster"}).with(TuneMode::off).prepare(y, x, 1).grid().x > 1;
  op(y, x, 100);
  CHECK(op.prepare(y, x, 100).config()["WAY"] == (has_clusters ? 1 : 0));
  CHECK_RESULT(was_added(1));
}

TEST_CASE_FIXTURE(Ops, "the winner gives way on a later call that it cannot serve" *
                           doctest::skip(!kernels_run())) {
  const Kernel op = two_ways(engine, add, adder({"require n % 2 == 0"}));
  CHECK(op.prepare(y, x, 100).config()["WAY"] == 1);
  for (int i = 0; i < 2; ++i) op(y, x, 99);
  CHECK(op.prepare(y, x, 99).config()["WAY"] == 0);
  CHECK(y.to_vector()[98] == 2 * 98);
  CHECK(op.prepare(y, x, 100).config()["WAY"] == 1);
  CHECK(engine.stats().trials == 2);
}

TEST_CASE_FIXTURE(Ops, "a config whose scratch cannot be had gives way") {
  Settings starved = settings();
  starved.tune = TuneMode::off;
  starved.scratch = {[](std::size_t, Device, const Stream&) { return nullptr; },
                     [](void*, std::size_t, Device, const Stream&) {}};
  const Engine own(starved);
  const Kernel kernel = own.load(adders, "add");
  const Kernel op = two_ways(own, kernel, kernel, {"tune WAY = 1, 0"});
  for (int i = 0; i < 2; ++i) op(y, x, 100);
  CHECK_ERROR(DeviceError, op.with(Config{{"WAY", 1}})(y, x, 100), "sum: ", "no room for 512 bytes");
  CHECK_RESULT(was_added(2));

  const Kernel broken =
      own.load(Source{"broken.cu", one_thread + "__global__ void k(int* y) { typo; }"}, "k");
  const Kernel hopeless = own.op("hopeless", {"tune WAY = 0, 1"}, [&](Run& run, const Tensor& to) {
    if (run["WAY"] == 0) return run.launch(broken, to);
    run.zero(run.scratch<int>({100}));
  });
  CHECK_ERROR(CompileError, hopeless(y), "typo");
}

TEST_CASE_FIXTURE(Ops, "an op has the scratch of its kernels before it issues anything") {
  Buffer<int> arena(device(), 1000);
  std::vector<std::size_t> asked;
  Settings small = settings();
  small.tune = TuneMode::off;
  small.scratch = {[&](std::size_t bytes, Device, const Stream&) {
                     asked.push_back(bytes);
                     return bytes <= 4000 ? arena.data() : nullptr;
                   },
                   [](void*, std::size_t, Device, const Stream&) {}};
  const Engine own(small);
  const Kernel staged = own.load(Source{"staged.cu", one_thread + R"(
    #pragma hone tune WORDS = 100, 5000
    #pragma hone scratch stage[WORDS] zeroed
    __global__ void k(int* y, const int* x, int* stage, int n) {
      for (int i = 0; i < n; ++i) y[i] += stage[i] += x[i];
    })"},
                                 "k");
  const Kernel op = two_ways(own, staged, staged, {"tune WAY = 1", "tune WORDS = 5000, 100"});
  CHECK_ERROR(DeviceError, op.with(Config{{"WORDS", 5000}})(y, x, 100), "sum: ", "no room for 20512 bytes");
  asked.clear();
  op(y, x, 100);
  CHECK(asked == std::vector<std::size_t>{20512, 912});
  CHECK_RESULT(was_added(1));
}

TEST_CASE_FIXTURE(Ops, "trials of an op follow the pointers in its kernels' structs") {
  struct Pair {
    int* to;
    const int* from;
  };
  const Kernel k = load(one_thread + R"(
    struct Pair { int* to; const int* from; };
    __global__ void k(Pair pair, int n) { for (int i = 0; i < n; ++i) pair.to[i] += pair.from[i]; })");
  const Kernel op = engine.op("op(y, x)", {"tune WAY = 0, 1, 2"}, [=](Run& run, int* to, const int* from) {
    const Tensor copy = run.scratch<int>({100});
    run.zero(copy);
    run.launch(k, Pair{static_cast<int*>(copy.data()), from}, run["WAY"] == 2 ? 99 : 100);
    run.launch(k, Pair{to, static_cast<int*>(copy.data())}, 100);
  });
  op(y, x);
  CHECK_RESULT(was_added(1));
  CHECK(trial_of(op.prepare(y, x), 1).status == Trial::Status::ok);
  CHECK_RESULT(trial_of(op.prepare(y, x), 2).status == Trial::Status::wrong_result);
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(Ops, "a tunable of an op that nothing reads means a warning") {
  two_ways(engine, add, add, {"tune WAY = 1", "tune BLOCK = 32", "tune BLOKC = 32, 64"})(y, x, 100);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "'BLOKC' is tuned in vain"));
}

TEST_CASE_FIXTURE(Fixture, "an op's tunables set those of its kernels" * doctest::skip(!kernels_run())) {
  const Kernel k = load(one_thread + R"(
    #pragma hone tune A = 1, 2
    #pragma hone tune B = 3, 4
    #pragma hone option C = 5
    #pragma hone require A + B != 10
    template <int A, int B, int C> __global__ void k(int* y) { *y = 100 * A + 10 * B + C; })");
  const Kernel op = engine.op("op", {"tune A = 2, 7", "option C = 6"}, [=](Run& run, int* y) {
    run.launch(k, y);
    run.launch(k.with("C", run["C"]), y + 1);
    run.launch(k.with(Config{{"B", 9}, {"A", 9}}), y + 2);
  });
  Buffer<int> y(device(), 3);
  op.with(TuneMode::off)(y);
  CHECK(y.to_vector() == std::vector{235, 236, 995});
  op.with(Config{{"A", 7}}).with("C", 8)(y);
  CHECK(y.to_vector() == std::vector{745, 748, 995});
}

TEST_CASE_FIXTURE(Ops, "1,500 launches on slices and raw pointers are tried as they run") {
  struct Steps {
    int rounds;
    int width;
  };
  const Kernel op =
      engine.op("steps(y, x, steps)", {"tune BLOCK = 32, 64"},
                [kernel = add](Run& run, const Tensor& to, const int* from, Steps steps) {
                  for (int i = 0; i < steps.rounds * 10; ++i) {
                    const int first = i % 10 * steps.width;
                    const Tensor slice(static_cast<int*>(to.data()) + first, {steps.width}, to.device());
                    run.launch(kernel, slice, from + first, steps.width);
                  }
                });
  int verdicts = 0;
  const auto is_right = [&](const std::map<std::string, Tensor>& tensors) {
    ++verdicts;
    return !kernels_run() || static_cast<const int*>(tensors.at("y").data())[99] == 150 * 99;
  };
  op.verify(is_right)(y, x, Steps{150, 10});
  CHECK(verdicts == 2);
  CHECK_RESULT(was_added(150));
}

TEST_CASE_FIXTURE(Ops,
                  "an op and a kernel can each be the other's reference" * doctest::skip(!kernels_run())) {
  const Kernel twice = add.with("AMOUNT", 2);
  const Plan plan = two_ways(engine, add, twice).reference(twice).prepare(y, x, 100);
  CHECK(trial_of(plan, 0).status == Trial::Status::wrong_result);
  CHECK(plan.config()["WAY"] == 1);
  const auto judged = [&](const Kernel& kernel, const Kernel& second) {
    return kernel.reference(two_ways(engine, add, second, {"tune WAY = 1"}));
  };
  CHECK(judged(twice, twice).prepare(y, x, 100).trials().size() == 3);
  CHECK_ERROR(ConfigError, judged(twice, add)(y, x, 100), "none of the 3 configs");
}

TEST_CASE_FIXTURE(Ops, "memory that is not the op's means one warning, and no trials") {
  const Kernel op = engine.op("op(y)", {"tune BLOCK = 32, 64"},
                              [&](Run& run, const Tensor& to) { run.launch(add, to, x, 100); });
  op(y);
  op(y);
  CHECK_RESULT(was_added(2));
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "what add is given as 'x' does not lie within an argument of the op"));
}

TEST_CASE_FIXTURE(Ops, "a body cannot launch a warm kernel or op by itself, though other threads can") {
  const Kernel op =
      engine.op("inner(y)", {}, [&](Run& run, const Tensor& to) { run.launch(add, to, x, 100); });
  add(y, x, 100);
  op(y);
  const auto call = [&](const std::function<void(Run&, const Tensor&)>& body) {
    engine.op("outer(y)", {}, body)(y);
  };
  CHECK_ERROR(ConfigError, call([&](Run&, auto&) { add(y, x, 100); }), "calls add directly");
  CHECK_ERROR(ConfigError, call([&](Run&, auto&) { op(y); }), "calls inner directly");
  CHECK_RESULT(was_added(2));
  std::once_flag once;
  call([&](Run&, auto&) { std::call_once(once, [&] { std::thread([&] { add(y, x, 100); }).join(); }); });
  CHECK_RESULT(was_added(3));
}

TEST_CASE_FIXTURE(Ops, "a faulty op is an error that names the cause") {
  const auto nothing = [](Run&, const Tensor&, std::uint8_t) {};
  CHECK_ERROR(SourceError, engine.op("op(y)", {}, nothing), "each of the 2 parameters");
  CHECK_ERROR(SourceError, engine.op("op(y, y)", {}, nothing), "two parameters are named 'y'");
  CHECK_ERROR(SourceError, engine.op("op(y, n)", {"block 32"}, nothing), "block 32", "belongs to a kernel");
  CHECK_ERROR(SourceError, engine.op("op(y, n)", {"require m > 0"}, nothing), "'m'");
  CHECK_ERROR(SourceError, engine.op("op(y, n)", {"let M = n"}, nothing), "no directive reads 'M'");
  const Kernel idle = engine.op("idle(y, n)", {"require n > 0"}, nothing);
  CHECK_ERROR(ArgumentError, idle(y), "takes 2 arguments (y, n)");
  CHECK_ERROR(ArgumentError, idle(y, 300), "'n'", "300");
  CHECK_ERROR(ArgumentError, idle(y, 0), "'require n > 0' does not hold");
  CHECK_ERROR(ArgumentError, idle(y.data(), 1), "'y'", "takes a tensor", "extent");
  CHECK_ERROR(ConfigError, idle.grid(1), "idle is an op");

  const auto call = [&](const std::function<void(Run&, const Tensor&)>& body) {
    engine.op("op(y)", {}, body)(y);
  };
  CHECK_ERROR(ConfigError, call([](Run& run, auto&) { (void)run["WAY"]; }), "reads 'WAY'", "device.cc");
  CHECK_ERROR(ConfigError, call([&](Run&, auto& to) { add(to, x, 100); }), "calls add directly");
  CHECK_ERROR(ConfigError, call([&](Run& run, auto& to) { run.launch(idle, to, 1); }),
              "idle, which is an op");
  const Kernel foreign = Engine(settings()).load(adders, "add");
  CHECK_ERROR(ConfigError, call([&](Run& run, auto& to) { run.launch(foreign, to, x, 1); }),
              "another Engine");
  CHECK_ERROR(ArgumentError, call([&](Run& run, auto& to) { run.launch(add, to); }), "add takes 3 arguments");
  CHECK_ERROR(ArgumentError, call([](Run& run, auto&) { run.scratch<int>({-1}); }), "a dimension of -1");
  CHECK_ERROR(ArgumentError, call([](Run& run, auto&) { run.scratch<int>({INT64_MAX, 4}); }), "more scratch");
  CHECK_ERROR(ArgumentError, call([&](Run& run, auto&) { run.zero(x.view({100})); }), "read-only");
  CHECK_ERROR(ArgumentError, call([&](Run& run, auto& to) {
                run.fill(to, 1);
                run.zero(Tensor(y.data(), {10}, {2}, device()));
              }),
              "has gaps");
  CHECK(was_added(0));
}

}  // namespace
}  // namespace hone::testing
