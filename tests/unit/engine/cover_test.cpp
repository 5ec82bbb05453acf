// What follows from the checks that a config has passed. No kernel runs here: a function says where the
// config is wrong.
#include <random>

#include "engine/dispatch/table_reader.h"
#include "engine/kernel/kernel_workload.h"
#include "engine/launch_tuning/checked_shape.h"
#include "engine/records/named_sizes.h"
#include "frontend/directives/load.h"
#include "unit/engine/fakes.h"

namespace hone::testing {
namespace {

using detail::Coverage;

struct Sizes {
  float scale = 2;
  std::int16_t k = 64;
  bool flag = false;
};

/// The arguments of `k(y, n, mode, sizes)`, where y has `rows` by `columns` elements.
struct Call {
  std::int64_t rows = 64;
  std::int64_t columns = 64;
  std::int64_t n = 64;
  std::int64_t mode = 0;
  Sizes sizes;
  /// 0 unless the caller gives one.
  std::int64_t grid = 0;
};

/// A config that is checked wherever its certificate asks for that.
class Subject {
 public:
  explicit Subject(const std::string& body = "", const std::vector<std::string>& directives = {},
                   bool has_struct = false)
      : has_struct_(has_struct) {
    const std::string source = R"(
      #pragma hone tune macro V = 1, 2
      #pragma hone grid 1
      #pragma hone block 1
      struct Sizes { float scale; short k; bool flag; };
      __global__ void k(float* y, long long n, long long mode, Sizes sizes) { *y = V; )" +
                               body + " }";
    kernel_ = &engine_.adopt(detail::make_kernel(
        engine_, frontend::load_definition({"k.cu", source}, "k", {.directives = directives}), {}, {}));
  }

  /// Returns whether the config serves the launch.
  bool serves(Call call) {
    static const detail::StructLayout layout{{.dtype = DType::f32, .width = 32},
                                             {.dtype = DType::i16, .offset = 32, .width = 16},
                                             {.dtype = DType::boolean, .offset = 48, .width = 8}};
    static const detail::StructLayout floats_only{layout[0]};
    float memory = 0;
    const Tensor y(&memory, DType::f32, {call.rows, call.columns});
    std::array arguments{Argument(y), Argument(call.n), Argument(call.mode), Argument(call.sizes)};
    const std::span data(reinterpret_cast<detail::ArgumentData*>(arguments.data()), arguments.size());
    data[3].describe(has_struct_ ? layout : floats_only);
    const detail::Overrides overrides{
        .present = static_cast<std::uint8_t>(call.grid != 0 ? detail::Overrides::has_grid : 0),
        .geometry = {call.grid, 1, 1}};
    const detail::Request request{data, overrides};
    if (!candidate_) {
      const auto& overload = detail::TableReader(*kernel_).overload_for(
          data, static_cast<unsigned>(detail::ArgumentKind::tensor), overrides);
      candidate_.emplace(overload, overload.config_at({1}));
      test_ = detail::ShapeTest(std::nullopt);
    }
    const Coverage coverage = test_.coverage(request.inputs());
    std::vector<std::uint64_t> selectors;
    for (const detail::BoundExpression& selector : candidate_->compiled_kernels.selectors())
      selectors.push_back(selector(request.inputs()));
    if (test_.plainly_covers(data.data()) || test_.covers_otherwise(request.inputs(), selectors.data())) {
      ++shortcuts;
      REQUIRE(coverage == Coverage::covered);
    }
    if (coverage != Coverage::unchecked) return coverage == Coverage::covered;

    ++checks;
    const detail::Shape shape = checked_shape(candidate_->overload, {1}, request, struct_fields({}, request));
    const bool passes = !is_wrong(call);
    if (passes) {
      note_pass(record_, "", shape);
    } else {
      note_failure(record_, "",
                   cover_of(record_.certificate_of(""), *candidate_).deviations(shape, request.inputs()));
    }
    test_ = current_test();
    REQUIRE(test_.coverage(request.inputs()) == (passes ? Coverage::covered : Coverage::ruled_out));
    return passes;
  }

  std::set<std::uint64_t> named_sizes(std::uint32_t threads) {
    serves({});
    return detail::named_sizes(candidate_->scope, threads);
  }

  std::function<bool(const Call&)> is_wrong = [](const Call&) { return false; };
  int checks = 0;
  int shortcuts = 0;

 private:
  detail::ShapeTest current_test() const {
    const stored::Certificate* certificate = record_.certificate_of("");
    return {*certificate, cover_of(certificate, *candidate_), candidate_->overload.first_arguments};
  }

  Host host_;
  FakeRuntime& engine_ = host_.start();
  const bool has_struct_;
  detail::Dispatcher* kernel_;
  std::optional<detail::Candidate> candidate_;
  stored::Record record_;
  detail::ShapeTest test_;
};

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  /// Tiny, ragged and round ones are all common.
  std::int64_t size() {
    return below(3) == 0 ? 1 + below(std::int64_t{2} << below(12)) : (1 + below(16)) << below(9);
  }

 private:
  std::mt19937_64 random_;
};

TEST_SUITE_BEGIN("covers");

TEST_CASE("no config with a random planted fault ever serves where it is wrong") {
  using Fault = std::function<bool(const Call&)>;
  constexpr unsigned kinds = 12;
  std::array<int, kinds> served{};
  for (unsigned seed = 0; seed < 25 * kinds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::int64_t tile = 2 + dice.below(96), even = 2 << dice.below(6), mode = dice.below(4) - 1;
    const std::int64_t limit = 16 + dice.below(4000), power = 1 << dice.below(11),
                       halfway = 24 << dice.below(7);
    const std::array<Fault, kinds> faults{
        [&](const Call& call) { return call.mode == mode && call.n % tile != 0; },
        [&](const Call& call) { return call.mode == mode && call.rows > limit; },
        [&](const Call& call) { return call.n % 48 == 0 && call.rows % tile != 0; },
        [&](const Call& call) { return call.n > power && call.n % tile != 0; },
        [&](const Call& call) { return call.rows >= limit && call.rows % tile != 0; },
        [&](const Call& call) { return call.sizes.flag && call.sizes.k % tile != 0; },
        [&](const Call& call) { return call.grid % tile != 0; },
        [&](const Call& call) { return call.n > call.grid * limit; },
        [&](const Call& call) { return call.n > limit; },
        [&](const Call& call) { return call.rows < limit; },
        [&](const Call& call) { return call.n > halfway; },
        [&](const Call& call) { return call.rows % even != 0 && call.columns % 2 != 0; },
    };
    const unsigned kind = seed % kinds;
    Subject subject(
        fmt::format("if (n > {}) return;", limit),
        kind == 2 ? std::vector<std::string>{"specialize n multiple 48"} : std::vector<std::string>(),
        kind == 5);
    subject.is_wrong = faults.at(kind);
    for (int i = 0; i < 120; ++i) {
      Call call;
      if (kind == 1 || kind == 2 || kind == 4 || kind == 9 || kind == 11) call.rows = dice.size();
      if (kind == 11) call.columns = dice.size();
      if (kind == 2) call.n = 48 + 16 * dice.below(2);
      if (kind == 0 || kind == 3 || kind == 7 || kind == 8 || kind == 10) call.n = dice.size();
      if (kind <= 1) call.mode = dice.below(4) - 1;
      if (kind == 5)
        call.sizes = {static_cast<float>(i), static_cast<std::int16_t>(dice.size()), dice.below(2) == 0};
      if (kind == 6 || kind == 7) call.grid = kind == 6 ? dice.size() : 1 + dice.below(8);
      const bool serves = subject.serves(call);
      REQUIRE_FALSE((serves && subject.is_wrong(call)));
      served.at(kind) += serves ? 1 : 0;
    }
  }
  for (const int count : served) CHECK(count > 100);
}

TEST_CASE("two dimensions must have been odd at once, and by more than a tiny size") {
  Subject subject;
  subject.is_wrong = [](const Call& call) {
    return call.rows > 1 && call.rows % 2 != 0 && call.columns % 2 != 0;
  };
  for (const Call& call : {Call{64, 64}, {63, 64}, {64, 63}, {62, 62}, {1, 63}}) CHECK(subject.serves(call));
  CHECK_FALSE(subject.serves({63, 63}));
  CHECK(subject.serves({61, 62}));
}

TEST_CASE("a right config soon covers a stream of sizes, and most of it by the shortcut") {
  Dice dice(1);
  Subject subject;
  for (int i = 0; i < 1000; ++i) {
    const std::int64_t rows = 2049 + dice.below(2048);
    REQUIRE(subject.serves({rows, 129 + dice.below(128), rows}));
  }
  CHECK(subject.checks <= 10);
  CHECK(subject.shortcuts > 950);
}

TEST_CASE(
    "the shortcuts also take selectors, modes, given grids and fields, and what lies beside a failure") {
  const auto shortcuts_of = [](const std::function<Call(std::int64_t size, int step)>& stream,
                               const std::vector<std::string>& directives = {}) {
    Subject subject("", directives, true);
    subject.is_wrong = [](const Call& call) { return call.mode == 7; };
    Dice dice(3);
    for (int step = 0; step < 1000; ++step) {
      const Call call = stream(2049 + dice.below(2048), step);
      REQUIRE(subject.serves(call) != subject.is_wrong(call));
    }
    return subject.shortcuts;
  };
  CHECK(shortcuts_of([](auto size, int) { return Call{.n = size}; }, {"specialize n multiple 2"}) > 950);
  CHECK(shortcuts_of([](auto size, int step) { return Call{.rows = size, .n = 64 << step % 3}; },
                     {"specialize n value"}) > 950);
  CHECK(shortcuts_of([](auto size, int step) { return Call{.n = size, .mode = step % 3}; }) > 950);
  CHECK(shortcuts_of([](auto size, int) { return Call{.n = size, .grid = size / 64}; }) > 950);
  CHECK(shortcuts_of([](auto size, int step) {
          return Call{.sizes = {.k = static_cast<std::int16_t>(size), .flag = step % 2 == 0}};
        }) > 950);
  CHECK(shortcuts_of([](auto size, int step) { return Call{.n = size, .mode = step == 20 ? 7 : 0}; }) > 950);
}

TEST_CASE("the checks stay few for counters, seeds and indices") {
  Dice dice(2);
  const auto checks_for = [](const std::function<Call(int)>& stream,
                             const std::vector<std::string>& directives = {}) {
    Subject subject("", directives, true);
    for (int step = 0; step < 50'000; ++step) {
      if (!subject.serves(stream(step))) FAIL("a right config was ruled out");
    }
    return subject.checks;
  };
  CHECK(checks_for([](int step) { return Call{.n = step}; }) <= 50);
  CHECK(checks_for([](int step) { return Call{.n = step}; }, {"specialize n value"}) <= 70);
  CHECK(checks_for([&](int) { return Call{.n = dice.below(INT64_MAX) - dice.below(INT64_MAX)}; }) <= 40);
  CHECK(checks_for([&](int step) {
          return Call{
              .n = dice.below(8), .mode = step % 8, .sizes = {.k = static_cast<std::int16_t>(dice.below(8))}};
        }) <= 250);
}

TEST_CASE("the extremes of 64 bits are values like any other") {
  Subject subject;
  for (const std::int64_t n : {INT64_MIN, INT64_MAX, INT64_MIN + 1, INT64_MAX - 1, std::int64_t{0}})
    CHECK(subject.serves({.n = n}));
  CHECK(subject.serves({.n = INT64_MAX - 2}));
  CHECK(subject.serves({.n = INT64_MIN + 2}));
  CHECK(subject.checks == 5);
}

TEST_CASE("a source names its literals and their products, but no table, mask or float") {
  Subject subject(R"(
    #define ROOM (3 * 1'000)
    constexpr int items = 12, table[] = {17, 18, 19};
    *y = min(n, ROOM * V) + 0x30u + items * 7 + (5 << 10) + 0xffffffff + 99.5f + 1e3;)");
  CHECK(subject.named_sizes(96) == std::set<std::uint64_t>{48, 84, 192, 3000, 5120, 6000});
}

TEST_CASE("a stored certificate cannot make a launch read beyond its arguments") {
  const frontend::Definition definition = FakeRuntime::define();
  const Sizes sizes;
  const std::array arguments{Argument(sizes)};
  const std::span data(reinterpret_cast<const detail::ArgumentData*>(arguments.data()), 1);
  const detail::ShapeReader reader({&definition}, {}, data);
  using Kind = stored::Quantity::Kind;
  CHECK(reader.has({Kind::unsigned_field, 0, 8, 56}));
  for (const stored::Quantity& quantity : {stored::Quantity{Kind::unsigned_field, 0, 8, 57},
                                           {Kind::word, 1, 32, 0},
                                           {Kind::dimension, 0, 0, 1},
                                           {Kind::selector, 0, 0, 3},
                                           {Kind::geometry, 0, 0, 9}})
    CHECK_FALSE(reader.has(quantity));
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
