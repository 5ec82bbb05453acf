// How a caller steers a tuning and watches it: modes, checks, budgets, searches and reports.
#include <cmath>
#include <latch>

#include "integration/rivals.h"

namespace hone::testing {
namespace {

const Source increment{"test.cu", rivals("T* x", "*x += 1;", "*x += 1;")};

/// With `many_dimensions`, over 10^12 points, of which only A changes the binary.
const Source vast{"test.cu", one_thread + R"(
  #pragma hone tune A = 1, 2
  #pragma hone tune B = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
  #pragma hone require B > 3
  template <int A> __global__ void k(int* x) { *x = 1; })"};

LoadOptions many_dimensions() {
  LoadOptions options;
  for (const char name : std::string_view("CDEFGHIJKLM")) {
    options.directives.push_back(std::string("tune ") + name + " = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10");
    options.directives.push_back(std::string("require ") + name + " <= B + x.size");
  }
  return options;
}

TEST_CASE_FIXTURE(Fixture, "in background mode the default serves after one compile, and then the winner") {
  std::latch launched(1);
  Settings background = settings();
  background.tune = TuneMode::background;
  background.log = LogLevel::info;
  background.on_log = [&](LogLevel, std::string_view message) {
    if (message.starts_with("tuning")) launched.wait();
  };
  const Engine own(background);
  // The trials must see the 41 of the first launch, though the tensor is long gone.
  const Kernel k = own.load(Source{"test.cu", rivals("T* x", "*x += 1;", "*x += *x == 41;")}, "k");
  {
    Buffer<int> x = filled(1, 41);
    for (int i = 0; i < 3; ++i) k(x.view({1, 1}));
    CHECK(own.stats().compiles == 1);
    CHECK(own.stats().memory_hits == 2);
    CHECK_FALSE(fast_one_wins(k, x.view({1, 1})));
    CHECK_RESULT(x.to_vector()[0] == 44);
  }
  launched.count_down();
  own.wait();
  Buffer<int> later = filled(1, 41);
  CHECK(k.prepare(later.view({1, 1})).trials().size() == 2);
  CHECK_RESULT(fast_one_wins(k, later.view({1, 1})));
  CHECK(own.stats().trials == 2);
}

TEST_CASE_FIXTURE(Fixture, "a background tuning outlives its kernel handle, and ends with its engine") {
  Buffer<int> x(device(), 1);
  engine.load(increment, "k").with(TuneMode::background)(x);
  engine.wait();
  CHECK(engine.load(increment, "k").with(TuneMode::cached_only).prepare(x).trials().size() == 2);
  if (!kernels_run()) return;

  // Were the hang waited for, this test would run into its own time limit.
  const Source hanging{"test.cu", rivals("T* x", "", "while (*(volatile T*)x >= 0) {}")};
  std::latch first_trial(1);
  Settings patient = settings();
  patient.timeout = 1e5;
  patient.on_progress = [&](const Progress&) { first_trial.count_down(); };
  {
    const Engine closing(patient);
    closing.load(hanging, "k").with(TuneMode::background)(x);
    first_trial.wait();
  }
  CHECK(engine.load(hanging, "k").with(TuneMode::off).prepare(x).trials().empty());
  CHECK(logged().empty());
}

TEST_CASE_FIXTURE(Fixture, "a call's mode replaces the engine's, and all modes see a new record") {
  const Kernel k = engine.load(increment, "k");
  Buffer<int> x(device(), 1);
  CHECK_ERROR(NotCachedError, k.with(TuneMode::cached_only)(x), "cached-only");
  k.with(TuneMode::off)(x);
  CHECK(engine.stats().trials == 0);
  k(x);
  for (const TuneMode mode : {TuneMode::off, TuneMode::cached_only, TuneMode::background}) {
    CHECK(k.with(mode).prepare(x).trials().size() == 2);
  }
  CHECK(engine.stats().trials == 2);
}

TEST_CASE_FIXTURE(Fixture,
                  "a reference kernel judges every config, the default too" * doctest::skip(!kernels_run())) {
  const Kernel k = load(rivals("T* x", "*x += 2;", "*x += 1;"));
  const auto adding = [&](int amount) {
    return load("__global__ void k(int* y) { *y += " + std::to_string(amount) + "; }").grid(1).block(1);
  };
  Buffer<int> x = filled(1, 10);
  CHECK_FALSE(fast_one_wins(k, x));
  k.reference(adding(1))(x);
  CHECK(x.to_vector()[0] == 11);
  CHECK_FALSE(fast_one_wins(k.reference(adding(2)), x));
  CHECK(engine.stats().trials == 6);
  CHECK(fast_one_wins(k.reference(adding(1)), x));
  CHECK(engine.stats().trials == 6);
  CHECK_ERROR(ConfigError, k.reference(adding(3))(x), "none of the 2 configs", "x[0]");
  CHECK(x.to_vector()[0] == 11);
  CHECK_ERROR(ConfigError, k.reference(load(axpy_source)), "takes (x)", "(y, x, a, n)");
  CHECK_ERROR(ConfigError, k.reference(Engine(settings()).load(increment, "k")), "another Engine");
}

TEST_CASE_FIXTURE(Fixture, "once the default is rejected, neither it nor an unchecked config runs" *
                               doctest::skip(!kernels_run())) {
  const Source source{"test.cu", one_thread + R"(
    #pragma hone tune MODE = 0, 1, 2
    #pragma hone require MODE == 0 || MODE == n
    template <int MODE> __global__ void k(int* x, int n) { *x = MODE; })"};
  const auto is_one = [](const auto& tensors) {
    return *static_cast<const int*>(tensors.at("x").data()) == 1;
  };
  Buffer<int> x(device(), 1);
  const Kernel k = engine.load(source, "k").verify(is_one);
  k(x, 1);
  CHECK_ERROR(ConfigError, k(x, 2), "MODE == n");

  Settings own = settings();
  own.on_progress = [](const Progress&) { throw 1; };
  const Engine cut_short(own);
  const Kernel hasty = cut_short.load(source, "k").verify(is_one, "other").with(TuneMode::background);
  hasty.prepare(x, 1);
  cut_short.wait();
  CHECK_ERROR(ConfigError, hasty(x, 1), "cut short", "rejected the default");
  CHECK(x.to_vector()[0] == 1);
}

TEST_CASE_FIXTURE(Fixture, "a callback may not launch what is being tuned, but may end the engine") {
  Buffer<int> x(device(), 1);
  std::optional<Kernel> k;
  Settings own = settings();
  own.on_progress = [&](const Progress&) { (*k)(x); };
  k = Engine(own).load(increment, "k");
  CHECK_ERROR(Error, (*k)(x), "a callback launched");

  // The settings, and this with them, go when the tuning has let go of the engine.
  std::latch launched(1);
  std::latch ended(1);
  own.on_progress =
      [&, witness = std::shared_ptr<void>(nullptr, [&](void*) { ended.count_down(); })](const Progress&) {
        launched.wait();
        k.reset();
      };
  k = Engine(std::exchange(own, {})).load(increment, "k").with(TuneMode::background);
  (*k)(x);
  launched.count_down();
  ended.wait();
  CHECK_FALSE(k.has_value());
}

TEST_CASE_FIXTURE(Fixture,
                  "a verifier judges each config's results on the host" * doctest::skip(!kernels_run())) {
  // The two differ, as two encryptions of one message do. The zeros must reach the trials as they are.
  const Kernel k = load(rivals("T* y, const T* x", "y[2] = x[0] + 17;", "y[2] = x[0] + 27;"),
                        {.directives = {"strided y"}});
  Buffer<float> storage(device(), 3);
  const Tensor y(storage.data(), {2}, {2}, device());
  const Buffer<float> x(device(), 1);
  const auto ends_in = [](int digit) {
    return [digit](const std::map<std::string, Tensor>& tensors) {
      const Tensor& result = tensors.at("y");
      return std::fmod(static_cast<const float*>(result.data())[result.strides()[0]], 10.0F) ==
             static_cast<float>(digit);
    };
  };
  CHECK_FALSE(fast_one_wins(k, y, x));
  CHECK(fast_one_wins(k.verify(ends_in(7), "seven"), y, x));
  CHECK_ERROR(ConfigError, k.verify(ends_in(8), "eight")(y, x), "none of the 2 configs", "verify");
  const auto throwing = [](const auto&) -> bool { throw std::logic_error("mine"); };
  CHECK_ERROR(std::logic_error, k.verify(throwing)(y, x), "mine");
  CHECK(storage.to_vector() == std::vector(3, 0.0F));
}

TEST_CASE_FIXTURE(Fixture,
                  "a vast space is searched within the budget, and a larger budget extends the record") {
  Buffer<int> x(device(), 1);
  const auto run = [&](std::size_t budget) {
    Settings own = settings();
    own.tune_trials = budget;
    const Engine fresh(own);
    const Plan plan = fresh.load(vast, "k", many_dimensions()).prepare(x);
    for (const Trial& trial : plan.trials())
      CHECK(trial.config["M"].as_int() <= trial.config["B"].as_int() + 1);
    return std::pair<std::size_t, std::size_t>(plan.trials().size(), fresh.stats().trials);
  };
  CHECK(run(20) == std::pair<std::size_t, std::size_t>(20, 20));
  CHECK(run(10) == std::pair<std::size_t, std::size_t>(20, 0));
  const auto [recorded, tried] = run(30);
  CHECK(recorded == 30);
  CHECK(tried <= 15);
  CHECK(run(30) == std::pair<std::size_t, std::size_t>(30, 0));
}

TEST_CASE_FIXTURE(Fixture, "a user's search is given the space, and the rankings of other sizes") {
  std::vector<Search::Problem> problems;
  Settings own = settings();
  own.search = [&](const Search::Problem& problem) {
    problems.push_back(problem);
    return Search::exhaustive(problem);
  };
  Buffer<int> small(device(), 1);
  Buffer<int> large(device(), 100);
  const Plan first = Engine(own).load(increment, "k").prepare(small);
  Engine(own).load(increment, "k").prepare(large);
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].dimensions[0].name == "MODE");
  CHECK(problems[0].related.empty());
  REQUIRE(problems[1].related.size() == 1);
  CHECK(problems[1].related[0][0][0] == first.config()["MODE"].as_int());
}

TEST_CASE_FIXTURE(Fixture, "past the limit on tunings, new sizes borrow the nearest record") {
  Settings own = settings();
  own.max_tunings = 2;
  const Engine limited(own);
  const Kernel k = limited.load(Source{"test.cu", dawdle + one_thread + R"(
    #pragma hone tune LARGE = false, true
    #pragma hone key n
    template <bool LARGE> __global__ void k(int* x, int n) { if (LARGE != (n > 100)) dawdle(); *x = n; })"},
                                "k");
  Buffer<int> x(device(), 1);
  for (const int n : {2, 5000, 3000, 7}) {
    const Plan plan = k.prepare(x, n);
    CHECK_RESULT(plan.config()["LARGE"] == (n > 100));
  }
  CHECK(limited.stats().trials == 4);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "HONE_MAX_TUNINGS"));
}

TEST_CASE_FIXTURE(Fixture, "a storm of compiles draws one warning that names its argument") {
  const Kernel k = load(one_thread + R"(
    #pragma hone let N = length
    #pragma hone specialize step value
    template <int N> __global__ void k(int* x, int step, int length) { *x = N; })");
  Buffer<int> x(device(), 1);
  for (int length = 0; length < 34; ++length) k(x, 1, length);
  REQUIRE(logged().size() == 1);
  CHECK(contains(logged()[0], "argument 'length', through 'let N = length' (test.cu:4)"));
}

TEST_CASE_FIXTURE(Fixture, "the callback hears of each trial, and the log says why each miss happened") {
  std::vector<Progress> reports;
  Settings own = settings();
  own.log = LogLevel::info;
  own.on_progress = [&](const Progress& progress) { reports.push_back(progress); };
  const Kernel k = Engine(own).load(increment, "k");
  Buffer<int> x(device(), 100);
  const Plan plan = k.prepare(x);
  REQUIRE(reports.size() == 3);
  CHECK(reports[0].latest.is_default);
  CHECK(reports[0].expected == 2);
  CHECK(reports[1].done == 2);
  CHECK(reports[2].finished);
  CHECK(reports[2].best->config == plan.config());

  k.prepare(Tensor(x.data(), {10}, device()));
  k.prepare(Tensor(x.data() + 1, {10}, device()));
  k.prepare(Buffer<float>(device(), 1));
  const auto said = [&](const std::string& part) {
    return std::ranges::any_of(logged(), [&](const std::string& line) { return contains(line, part); });
  };
  CHECK(said("round up to [16], and the nearest record's [128]"));
  CHECK(said("'x' is misaligned, not aligned"));
  CHECK(said("T is f32, not i32"));
}

TEST_CASE("settings are read from the environment, and bad ones are named") {
  const auto with = [](const char* name, const char* value) {
    setenv(name, value, 1);
    const std::shared_ptr<void> restore(nullptr, [&](void*) { unsetenv(name); });
    return Settings::from_environment();
  };
  CHECK(with("HONE_TUNE", "background\r").tune == TuneMode::background);
  CHECK(with("HONE_TUNE", "cached-only").tune == TuneMode::cached_only);
  CHECK(with("HONE_TUNE_SECONDS", "0.5").tune_seconds == 0.5);
  CHECK(with("HONE_TUNE_TRIALS", "7").tune_trials == 7);
  CHECK(with("HONE_TRIAL_MEMORY", "1.5 GiB").trial_memory == 3U << 29);
  CHECK(with("HONE_TRIAL_MEMORY", "2k").trial_memory == 2048);
  CHECK_FALSE(with("HONE_ISOLATE", "0").isolate);
  CHECK(with("HONE_SEARCH", "random").search != nullptr);
  CHECK_ERROR(ConfigError, with("HONE_TUNE", "yes"), "HONE_TUNE is 'yes'", "cached-only");
  CHECK_ERROR(ConfigError, with("HONE_TUNE_TRIALS", "0"), "HONE_TUNE_TRIALS");
  CHECK_ERROR(ConfigError, with("HONE_TIMEOUT", "1,5"), "HONE_TIMEOUT");
  CHECK_ERROR(ConfigError, with("HONE_TRIAL_MEMORY", "2 gallons"), "HONE_TRIAL_MEMORY");
}

}  // namespace
}  // namespace hone::testing
