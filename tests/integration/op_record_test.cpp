// When an op's tuning record serves, and when it is out of date.
#include <atomic>
#include <latch>

#include "integration/ops.h"

namespace hone::testing {
namespace {

/// Each start stands for a process. WAY 1 launches a kernel that has a header.
struct Restarts : Ops {
  Restarts() {
    write_kernel("project", "");
    folder.write("project/amount.h", "#define AMOUNT 1\n");
  }

  void write_kernel(const std::string& project, const std::string& comment) const {
    folder.write(project + "/k.cu", "#include \"amount.h\"\n" + one_thread +
                                        "__global__ void k(int* y, const int* x, int n) { "
                                        "for (int i = 0; i < n; ++i) y[i] += AMOUNT * x[i]; }" +
                                        comment);
  }
  Stats start(int n = 100, const std::string& project = "project", TuneMode mode = TuneMode::on) {
    const Engine own(settings());
    const Kernel kernel = own.load(folder / project / "k.cu", "k");
    two_ways(own, kernel, kernel, {"tune WAY = 0, 1", "require WAY == 0 || n % 2 == 0"}).with(mode)(y, x, n);
    return own.stats();
  }
};

TEST_CASE_FIXTURE(Restarts, "a second start of an op compiles and tunes nothing, wherever its project is") {
  CHECK_ERROR(NotCachedError, start(100, "project", TuneMode::cached_only), "sum", "no tuning record");
  CHECK(start().trials == 2);
  std::filesystem::rename(folder / "project", folder / "moved");
  for (const int n : {100, 98, 99}) {
    const Stats again = start(n, "moved");
    CHECK(again.compiles + again.trials == 0);
  }
  CHECK(start(100, "moved", TuneMode::cached_only).disk_hits > 0);
  CHECK_RESULT(y.to_vector()[1] == 5);
}

TEST_CASE_FIXTURE(Restarts, "an op is tuned again when any config's kernel or header has changed") {
  CHECK(start().trials == 2);
  SUBCASE("the source") { write_kernel("project", "// Edited."); }
  SUBCASE("a header") { folder.write("project/amount.h", "#define AMOUNT 2\n"); }
  // Also where the first call does not lead the body to that kernel.
  for (const int n : {100, 99})
    CHECK_ERROR(NotCachedError, start(n, "project", TuneMode::cached_only), "out of date", "changed");
  CHECK(start().trials == 2);
  CHECK(start().trials == 0);
  CHECK_RESULT(was_added(3));
}

TEST_CASE_FIXTURE(Ops, "an op is tuned again when its body describes other work") {
  const auto trials = [&](int launches, int amount) {
    const Engine own(settings());
    const Kernel kernel = own.load(adders, "add");
    own.op("op(y, x)", {"tune WAY = 0, 1"},
           [=](Run& run, const Tensor& to, const Tensor& from) {
             if (run["WAY"] == 0) return run.launch(kernel, to, from, 100);
             for (int i = 0; i < launches; ++i) run.launch(kernel.with("AMOUNT", amount), to, from, 100);
           })
        .prepare(y, x);
    return own.stats().trials;
  };
  CHECK(trials(1, 1) == 2);
  CHECK(trials(1, 1) == 0);
  CHECK(trials(2, 1) == 2);
  CHECK(trials(2, 2) == 2);
}

TEST_CASE_FIXTURE(Ops, "ops of one name that begin with different kernels keep their own records") {
  const auto tune_both = [&] {
    for (const int amount : {1, 2})
      two_ways(engine, add, add.with("AMOUNT", amount), {"tune WAY = 1, 2"}).prepare(y, x, 100);
    return engine.stats().trials;
  };
  CHECK(tune_both() == 4);
  CHECK(tune_both() == 4);
}

TEST_CASE_FIXTURE(Ops, "an op is tuned in the background for as long as it has a handle") {
  std::latch launched(1);
  Settings background = settings();
  background.tune = TuneMode::background;
  background.log = LogLevel::info;
  std::atomic<int> complaints = 0;
  background.on_log = [&](LogLevel level, std::string_view message) {
    if (message.starts_with("tuning")) launched.wait();
    complaints += level <= LogLevel::warn ? 1 : 0;
  };
  const Engine own(background);
  const Kernel kernel = own.load(adders, "add");
  std::optional op = two_ways(own, kernel, kernel);
  (*op)(y, x, 100);
  CHECK(op->prepare(y, x, 100).config()["WAY"] == 0);
  SUBCASE("kept") {}
  SUBCASE("dropped") { op.reset(); }
  launched.count_down();
  own.wait();
  CHECK(own.stats().trials == (op ? 2 : 0));
  if (op) CHECK_RESULT(op->prepare(y, x, 100).config()["WAY"] == 1);
  CHECK_RESULT(was_added(1));
  CHECK(complaints == 0);
}

TEST_CASE_FIXTURE(Ops, "a body and what it captured end with the op's last handle") {
  const auto token = std::make_shared<int>();
  std::optional op = engine.op("op", {}, [token](Run&, const Tensor&, const Tensor&, int) {});
  std::optional judged = add.reference(*op);
  op.reset();
  CHECK(token.use_count() == 2);
  judged.reset();
  CHECK(token.use_count() == 1);
}

}  // namespace
}  // namespace hone::testing
