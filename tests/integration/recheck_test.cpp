// Records whose winner must pass a check again before it serves.
#include "cache/format/payloads.h"
#include "cache/stores/disk_store.h"
#include "engine/stored/stored.h"
#include "integration/rivals.h"

namespace hone::testing {
namespace {

/// MODE 1 is the fastest, and wrong unless x is 1. MODE 2 beats the default.
const Source three{"test.cu", dawdle + one_thread + R"(
  #pragma hone tune MODE = 0, 1, 2
  template <int MODE> __global__ void k(int* y, int x) {
    for (int i = 0; i < (MODE == 0 ? 16 : MODE - 1); ++i) dawdle();
    *y = MODE == 1 ? 1 : x;
  })"};

/// Has a record as the first release would have stored it, in which MODE 1 has won.
struct EarlierRecord : Fixture {
  EarlierRecord() {
    REQUIRE(engine.load(three, "k").prepare(y, 1).config()["MODE"] == 1);
    make_records_old();
  }

  void make_records_old() const {
    const cache::DiskStore disk(folder / "cache");
    for (const cache::EntryFile& file : disk.list()) {
      cache::Entry entry = cache::decode_entry(disk.get(file.key)->bytes).entry;
      if (entry.kind != cache::Kind::record) continue;
      cache::Result result = cache::result_in(entry).value();
      stored::Record record = stored::decode_record(result.payload).value();
      if (record.is_from_first_release) continue;
      std::string additions =
          cache::encode(record.certificates, record.works, record.wanted_memory, false, record.target);
      for (const stored::Trial& trial : record.trials)
        additions += cache::encode(trial.order, trial.seconds, trial.bytes, trial.resources);
      result.payload.resize(result.payload.size() - additions.size());
      entry.payload = cache::encode(result);
      disk.put(file.key, cache::encode_entry(entry));
    }
  }

  /// The MODE that a new engine runs. It tunes and compiles nothing.
  std::int64_t mode_for(int x, TuneMode mode, const Settings& own) {
    const Engine fresh(own);
    const Plan plan = fresh.load(three, "k").with(mode).prepare(y, x);
    CHECK(plan.trials().size() == 3);
    CHECK(fresh.stats().trials + fresh.stats().compiles == 0);
    return plan.config()["MODE"].as_int();
  }
  /// Under which no check can run.
  Settings frugal() {
    Settings own = settings();
    own.trial_memory = 1;
    return own;
  }

  Buffer<int> y{device(), 1};
};

TEST_SUITE_BEGIN("rechecks" * doctest::skip(!kernels_run()));

TEST_CASE_FIXTURE(EarlierRecord,
                  "an earlier release's winner serves once it has passed, and that is stored") {
  CHECK(mode_for(1, TuneMode::on, frugal()) == 0);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "cannot be checked again"));
  CHECK(mode_for(1, TuneMode::on, settings()) == 1);
  CHECK(mode_for(1, TuneMode::on, frugal()) == 1);
}

TEST_CASE_FIXTURE(EarlierRecord, "if it fails, the next in its ranking serves, in every mode") {
  Settings layered = settings();
  layered.cache_layers = {layered.cache_dir};
  for (const TuneMode mode : {TuneMode::on, TuneMode::off, TuneMode::cached_only}) {
    layered.cache_dir += "-above";
    CHECK(mode_for(7, mode, layered) == 2);
  }
  const Engine later(settings());
  const Kernel k = later.load(three, "k").with(TuneMode::background);
  k(y, 7);
  CHECK(y.to_vector()[0] == 7);
  later.wait();
  CHECK(k.prepare(y, 7).config()["MODE"] == 2);
  CHECK(k.prepare(y, 7).trials().back().status == Trial::Status::wrong_result);
  CHECK(mode_for(7, TuneMode::on, frugal()) == 2);
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(EarlierRecord, "a bundle goes on serving where it has only the winner's binary") {
  const LoadOptions by_value{.directives = {"specialize x value", "tune MODE = 0, 2"}};
  engine.load(three, "k", by_value)(y, 5);
  engine.load(three, "k", by_value).with(Config{{"MODE", 2}})(y, 6);
  make_records_old();
  for (const int x : {6, 5}) {
    const Kernel k = Engine(settings()).load(three, "k", by_value).with(TuneMode::cached_only);
    CHECK(k.prepare(y, x).config()["MODE"] == 2);
  }
  CHECK(logged().size() == 1);
}

TEST_CASE_FIXTURE(EarlierRecord, "there the caller's verifier still checks it") {
  const LoadOptions by_value{.directives = {"specialize x value", "tune MODE = 0, 1"}};
  int wanted = 1;
  const auto verified = [&](const Engine& own) {
    const auto is_right = [&](const auto& tensors) {
      return *static_cast<const int*>(tensors.at("y").data()) == wanted;
    };
    return own.load(three, "k", by_value).verify(is_right, "wanted");
  };
  REQUIRE(verified(engine).prepare(y, 1).config()["MODE"] == 1);
  engine.load(three, "k", by_value).with(Config{{"MODE", 1}})(y, 6);
  make_records_old();
  wanted = 6;
  CHECK_THROWS_AS(verified(Engine(settings())).with(TuneMode::cached_only)(y, 6), Error);
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(EarlierRecord, "it is not borrowed unchecked") {
  Buffer<int> larger(device(), 64);
  Engine(frugal()).load(three, "k")(larger, 7);
  CHECK(larger.to_vector()[0] == 7);
}

TEST_CASE_FIXTURE(Fixture, "a verifier without a name takes no other's verdicts") {
  const Source source{"test.cu", rivals("T* y", "*y = 100;", "*y = 125;")};
  Buffer<int> y(device(), 1);
  const auto within = [](int bound) {
    return [bound](const auto& tensors) {
      return *static_cast<const int*>(tensors.at("y").data()) - 100 <= bound;
    };
  };
  const Kernel k = engine.load(source, "k");
  for (const int bound : {50, 0, 50}) CHECK(fast_one_wins(k.verify(within(bound)), y) == (bound == 50));
  const Engine later(settings());
  for (const int bound : {50, 0})
    CHECK(fast_one_wins(later.load(source, "k").with(TuneMode::cached_only).verify(within(bound)), y) ==
          (bound == 50));
  CHECK(fast_one_wins(later.load(source, "k").verify(within(30)), y));
  CHECK(later.stats().trials == 0);
}

TEST_CASE_FIXTURE(Fixture, "an edit to an op's body is seen, also for other arguments or inside a struct") {
  struct Step {
    int amount;
  };
  const Source source{"add.cu", dawdle + one_thread + R"(
    struct Step { int amount; };
    __global__ void k(int* y, Step step, int n, bool is_slow) { if (is_slow) dawdle(); *y = n + step.amount; })"};
  Buffer<int> y(device(), 1);
  const auto result = [&](int n, int amount, int extra, const std::string& name) {
    const Engine own(settings());
    const Kernel k = own.load(source, "k");
    own.op(name + "(y, n)", {"tune WAY = 0, 1"}, [=](Run& run, const Tensor& to, int count) {
      if (run["WAY"] == 0) return run.launch(k, to, Step{1}, count, true);
      run.launch(k, to, Step{amount}, count > 10 ? count + extra : count, false);
    })(y, n);
    return y.to_vector()[0];
  };
  for (const char* name : {"first", "second"}) CHECK(result(5, 1, 0, name) == 6);
  CHECK(result(5, 2, 0, "first") == 6);
  CHECK(result(50, 1, 1, "second") == 51);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
