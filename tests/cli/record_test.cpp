// HONE_RECORD, and what `hone tune` makes of its file.
#include <hone/hone.h>
#include <hone/variable.h>

#include <cmath>
#include <sstream>

#include "workspace.h"

namespace hone::testing {
namespace {

using Floats = std::vector<float>;

struct Recording : Workspace {
  Recording() {
    write("many.cu", R"(
      struct Pair { float scale; int shift; };
      struct Params { const float* x; Pair pair; int unused = 3; };
      struct Twice { __device__ float operator()(float v) const { return 2 * v; } };
      __constant__ float taps[4];
      __device__ int bias;
      #pragma hone tune BLOCK = 32, 64
      #pragma hone option GAIN = 1
      #pragma hone block BLOCK
      #pragma hone grid ceil_div(y.size, BLOCK)
      #pragma hone arg n = y.size
      template <int GAIN> __global__ void
      many(float* y, Params p, Pair by_value, const Pair* pairs, Twice f, const int* absent, int n, int extra = 5) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = GAIN * f(p.x[i]) * p.pair.scale + by_value.shift + pairs[i].scale + taps[1] + bias + extra;
      })");
  }

  /// With a cache of its own, so that it leaves `hone tune` all the work.
  Engine recorder(bool with_data = false) const {
    return Engine({.cache_dir = elsewhere.path(),
                   .tune = TuneMode::off,
                   .on_log = log,
                   .record = *this / "launches.jsonl",
                   .record_data = with_data});
  }
  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    std::istringstream text(read_file(*this / "launches.jsonl"));
    for (std::string line; std::getline(text, line);) all.push_back(line);
    return all;
  }

  /// Records `application`, tunes its file, and runs it again where nothing may be compiled or tried.
  void replay(const std::function<void(const Engine&)>& application, bool with_data = false) const {
    application(recorder(with_data));
    const Outcome tuning = hone("tune launches.jsonl");
    REQUIRE_MESSAGE(tuning.status == 0, tuning.out, tuning.err, read_file(*this / "launches.jsonl"));
    std::vector<std::string> misses;
    const Engine production({.cache_dir = *this / "cache",
                             .tune = TuneMode::cached_only,
                             .log = LogLevel::info,
                             .on_log = [&](LogLevel, std::string_view text) { misses.emplace_back(text); }});
    application(production);
    if (contains(tuning.out, "timed on random integers")) return;
    for (const std::string& miss : misses) CHECK_MESSAGE(!contains(miss, "checking"), miss);
  }

  const Device device = cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  TemporaryFolder elsewhere;
  std::vector<std::string> warnings;
  std::function<void(LogLevel, std::string_view)> log = [this](LogLevel, std::string_view text) {
    warnings.emplace_back(text);
  };
};

TEST_CASE_FIXTURE(Recording, "each distinct launch is one line, however often and by whom it is made") {
  Buffer<float> y(device, 100), x(device, Floats(100, 0.625F));
  for (int process = 0; process < 2; ++process) {
    const Kernel axpy = recorder().load(*this / "axpy.cu", "axpy");
    for (int i = 0; i < 3; ++i) axpy(y, x, 2.0F, 100);
    axpy.prepare(y, x, 2.0F, 99);
    CHECK_THROWS_AS(axpy(y, 1, 2.0F, 100), ArgumentError);
  }
  CHECK(
      lines() ==
      std::vector<std::string>{
          R"x({"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[100]", "x=f32[100]", "a=f32(2.0)", "n=100"]})x",
          R"x({"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[100]", "x=f32[100]", "a=f32(2.0)", "n=99"]})x"});
  CHECK(y.to_vector()[0] == 7.5F);
  CHECK_FALSE(std::filesystem::exists(*this / "launches.data"));
}

TEST_CASE_FIXTURE(Recording,
                  "a number that changes at each step does not fill the file, and neither do sizes") {
  Buffer<float> y(device, 5000);
  const Kernel axpy = recorder().load(*this / "axpy.cu", "axpy");
  for (int step = 0; step < 100; ++step) axpy(y, y, 0.5 * step, 1);
  CHECK(lines().size() == 4);
  for (int n = 2; n <= 5000; ++n) axpy(y, y, 0.0, n);
  // Those past 1,024, 2,048 and 4,096 are the three more.
  CHECK(lines().size() == 1003);
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "powers of two"));
}

TEST_CASE_FIXTURE(Recording,
                  "views, overlaps, raw pointers and every kind of number find their records again") {
  write("axpy.cu", "#pragma hone extent y = n\n#pragma hone extent x = n\n#pragma hone strided x\n" +
                       read_file(*this / "axpy.cu"));
  replay([&](const Engine& engine) {
    const Kernel axpy = engine.load(*this / "axpy.cu", "axpy");
    Buffer<float> a(device, Floats(300, 1)), b(device, Floats(300, 1));
    axpy(a, a, 1, 300);
    CHECK(a.to_vector()[299] == 2);
    axpy(a.data() + 1, b.data(), bf16(0.5), 200);
    axpy(a.data(), b.data(), -HUGE_VAL, 0);
    axpy(Tensor(b.data() + 3, {10, 2}, device), Tensor(a.data() + 30, {10, 2}, {-3, 1}, device), true, 2);
  });
  const std::string file = read_file(*this / "launches.jsonl");
  for (const char* part : {"x=f32[300] in=y", "y=f32[200] pointer offset=4", "a=bf16(0.5)", "a=-inf",
                           "a=true", "x=f32[10,2] strides=(-3,1) offset=12"})
    CHECK_MESSAGE(contains(file, part), part, " is not in ", file);
}

TEST_CASE_FIXTURE(Recording,
                  "structs, options, defaults and variables do too, and the file moves with its project") {
  struct Pair {
    float scale;
    int shift;
  };
  replay([&](const Engine& engine) {
    const Kernel many =
        engine.load(*this / "many.cu", "many", {.defines = {"UNUSED=\"a b\""}}).with("GAIN", 2);
    many.variable("taps").write(Floats{0, 100, 0, 0});
    many.variable("bias").write(1000);
    Buffer<float> y(device, 70), x(device, Floats(70, 1));
    const Buffer<Pair> pairs(device, std::vector<Pair>(70, {20, 0}));
    // Not in the order of the alphabet.
    const Fields p{{"x", x}, {"pair", {{"shift", 0}, {"scale", 3.0F}}}};
    many(y, p, Pair{0, -4}, pairs, Fields{}, nullptr);
    CHECK(y.to_vector()[69] == 12 - 4 + 20 + 100 + 1000 + 5);
    many(y, p, Pair{0, -4}, pairs, Fields{}, static_cast<const int*>(nullptr), by_default);
  });
  for (const char* part : {"\"options\": {\"GAIN\": 2}", "by_value=bytes(00000000fcffffff)",
                           "pairs=bytes8[70]", "f={}", "\"variables\": [\"bias=1000\", \"taps=f32[4]\"]"})
    CHECK_MESSAGE(contains(lines()[0], part), part, " is not in ", lines()[0]);

  std::filesystem::create_directory(*this / "moved");
  for (const char* name : {"many.cu", "launches.jsonl"})
    std::filesystem::rename(*this / name, *this / "moved" / name);
  CHECK(hone("tune moved/launches.jsonl --json").json().at("trials") == 0);
}

TEST_CASE_FIXTURE(Recording, "a source in memory, a pack, a given geometry and a reference do too") {
  const Source source{"sum.cu",
                      R"(#include "one.h"
                         #pragma hone tune WAY = 0, 1
                         template <int WAY, class... T> __global__ void sum(float* y, T... xs) { *y = (ONE + ... + *xs) + WAY; })",
                      {{"one.h", "#define ONE 1"}}};
  replay([&](const Engine& engine) {
    const Kernel sum = engine.load(source, "sum").grid(1).block(1, 1);
    Buffer<float> y(device, 1), x(device, Floats{2});
    const Buffer<double> z(device, std::vector{4.0});
    sum.reference(sum.with(Config::from_json(R"({"WAY": 1})")))(y, x, z);
    if (engine.settings().tune != TuneMode::off) CHECK(y.to_vector()[0] == 8);
  });
}

TEST_CASE_FIXTURE(Recording,
                  "a kernel that needs real indices is tuned with HONE_RECORD_DATA, and says so without") {
  write("walk.cu", R"(
    #pragma hone tune BLOCK = 32, 64
    #pragma hone block BLOCK
    #pragma hone grid 1
    __global__ void walk(float* y, const int* index) { if (threadIdx.x == 0 && index[0] > 100) y[index[0]] += 1; })");
  const auto application = [&](const Engine& engine) {
    Buffer<float> y(device, 200);
    engine.load(*this / "walk.cu", "walk")(y, Buffer<int>(device, std::vector{150}));
  };
  application(recorder());
  const Outcome random = hone("tune launches.jsonl");
  CHECK(random.status == 1);
  for (const char* part : {"launches.jsonl:1: no record was stored", "HONE_RECORD_DATA=1"})
    CHECK_MESSAGE(contains(random.out, part), random.out);

  std::filesystem::remove(*this / "launches.jsonl");
  replay(application, true);
  CHECK(std::filesystem::status(*this / "launches.data").permissions() == std::filesystem::perms::owner_all);
}

TEST_CASE_FIXTURE(Recording, "a winner on random lengths serves real ones only if it is right for them") {
  write("count.cu", R"(
    #pragma hone tune LIMIT = 0, 32
    #pragma hone block 1
    #pragma hone grid 1
    template <int LIMIT> __global__ void count(float* y, const int* length) {
      unsigned state = 1;
      for (int i = 0; i < (LIMIT == 0 ? 200000 : 0); ++i) state ^= state << 7, state ^= state >> 9;
      *y = state == 0 ? -1 : LIMIT == 0 ? *length : min(*length, LIMIT);
    })");
  const auto count = [&](const Engine& engine) {
    Buffer<float> y(device, 1);
    engine.load(*this / "count.cu", "count")(y, Buffer<int>(device, std::vector{500}));
    return y.to_vector()[0];
  };
  count(recorder());
  std::string command = "tune launches.jsonl";
  SUBCASE("hone tune") {}
  SUBCASE("hone run") { command = "run count.cu count 'y=f32[1]' 'length=i32[1]'"; }
  CHECK(contains(hone(command).out, "Config(LIMIT=32)"));
  CHECK(hone(command + " --json").json().at("trials") == 0);
  CHECK(count(Engine({.cache_dir = *this / "cache", .tune = TuneMode::cached_only, .on_log = log})) == 500);

  // Of two lines, the one with data is timed. Its page has none of that.
  count(recorder(true));
  const Outcome real = hone("tune launches.jsonl --report r.html", "HONE_CACHE_DIR=other");
  CHECK_MESSAGE(contains(real.out, "length=i32[1] data\n  tuned     Config(LIMIT=0)"), real.out);
  CHECK(contains(read_file(*this / "r.html"), "differs from the reference"));
  CHECK_FALSE(contains(read_file(*this / "r.html"), "the reference has"));
}

TEST_CASE_FIXTURE(Recording,
                  "a warm-up that does nothing and the first steps of a loop are not what is timed") {
  write("put.cu", R"(
    #pragma hone tune BLOCK = 32, 64
    #pragma hone block BLOCK
    #pragma hone grid 1
    __global__ void put(float* y, const int* slot, int length) { if (threadIdx.x == 0 && *slot >= 0) y[*slot] += length; })");
  const Kernel put = recorder(true).load(*this / "put.cu", "put");
  Buffer<float> y(device, 10);
  std::string timed;
  SUBCASE("a warm-up") {
    for (const int slot : {-1, 7}) put(y, Buffer<int>(device, std::vector{slot}), 1);
    timed = "launches.jsonl:2";
  }
  SUBCASE("a loop") {
    const Buffer<int> slot(device, std::vector{7});
    for (int length = 1; length <= 1000; ++length) put(y, slot, length);
    CHECK(contains(lines().back(), "length=513"));
    timed = "launches.jsonl:12";
  }
  const Value::Object result = hone("tune launches.jsonl --json").json();
  for (const Value& one : result.at("launches").as_list())
    CHECK((one.as_object().at("outcome") == "tuned") == (one.as_object().at("line") == timed));
}

TEST_CASE_FIXTURE(Recording,
                  "a raw pointer without an extent is as large as its allocation, or must be told") {
  Buffer<float> y(device, 100), x(device, 100);
  recorder().load(*this / "axpy.cu", "axpy")(y.data(), x.data(), 2, 100);
  const Outcome outcome = hone("tune launches.jsonl");
  CHECK_MESSAGE(outcome.status == (device.is_cuda() ? 0 : 1), outcome.out);
  CHECK(contains(outcome.out, device.is_cuda() ? "1 tuned" : "in place of the ?"));
}

TEST_CASE_FIXTURE(
    Recording,
    "an op and a verifier are said to need the application, and a miss in production is recorded") {
  const Engine engine = recorder();
  const Kernel axpy = engine.load(*this / "axpy.cu", "axpy");
  const Kernel twice =
      engine.op("twice(y)", {}, [&](Run& run, const Tensor& y) { run.launch(axpy, y, y, 1, y.size()); });
  Buffer<float> y(device, 100);
  for (int i = 0; i < 2; ++i) {
    twice(y);
    axpy.verify([](const auto&) { return true; }, "any")(y, y, 1, 100);
  }
  REQUIRE(warnings.size() == 2);
  CHECK(contains(warnings[0], "twice: 'hone tune' cannot tune it from the launch file, because it is an op"));
  CHECK(contains(warnings[1], "verifier"));
  CHECK_THROWS_AS(axpy.with(TuneMode::cached_only)(y, y, 1, 100), NotCachedError);

  const Value::Object result = hone("tune launches.jsonl --json").json();
  CHECK(result.at("launches").as_list().size() == 1);
  CHECK(result.at("skipped").as_list().size() == 2);
}

TEST_CASE_FIXTURE(Recording, "a wrong HONE_RECORD spoils no file, and a file that is lost stops no launch") {
  const auto before = files();
  const std::string run = "run axpy.cu axpy 'y=f32[9]' 'x=f32[9]' a=1 n=9";
  hone(run, "HONE_RECORD=axpy.cu").check_failure(1, {"HONE_RECORD", "another kind of file"});
  hone(run, "HONE_RECORD=1").check_failure(1, {"must name a file"});
  hone(run, "HONE_RECORD=none/launches.jsonl").check_failure(1, {"cannot be written"});
  CHECK(files() == before);

  write("launches.jsonl", "// Edited, and left without an end.");
  Buffer<float> y(device, Floats(9, 1));
  const Kernel axpy = recorder().load(*this / "axpy.cu", "axpy");
  axpy(y, y, 1, 9);
  CHECK(lines().size() == 2);
  std::filesystem::remove(*this / "launches.jsonl");
  std::filesystem::create_directory(*this / "launches.jsonl");
  axpy(y, y, 1, 8);
  CHECK(y.to_vector()[0] == 4);
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "could not be recorded"));
}

}  // namespace
}  // namespace hone::testing
