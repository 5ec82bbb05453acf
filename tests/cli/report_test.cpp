// The figures that explain a tuning. tests/page has those of the page that draws them.
#include "workspace.h"

namespace hone::testing {
namespace {

const std::string on_stand_in = "LD_LIBRARY_PATH='" HONE_STAND_IN_FOLDER "' ";
constexpr bool lacks_stand_in = sizeof HONE_STAND_IN_FOLDER == 1;

/// The ranking, by the value of one tunable.
std::map<std::int64_t, Value::Object> trials_by(const std::string& tunable, const Value::Object& report) {
  std::map<std::int64_t, Value::Object> trials;
  for (const Value& trial : report.at("ranking").as_list())
    trials[trial.as_object().at("config").as_object().at(tunable).as_int()] = trial.as_object();
  return trials;
}

const Value& resource(const Value::Object& owner, const char* name) {
  return owner.at("resources").as_object().at(name);
}

constexpr const char* staged_copy = R"(
  #pragma hone tune WORDS = 64, 128, 192, 256, 320, 384
  #pragma hone grid x.size / 32
  #pragma hone block 32
  #pragma hone shared WORDS
  #pragma hone output y
  template <int WORDS> __global__ void k(float* y, const float* x) {
    __shared__ float stage[WORDS];
    stage[threadIdx.x] = x[blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    y[blockIdx.x * 32 + threadIdx.x] = stage[31 - threadIdx.x];
  })";

TEST_CASE("a record keeps its trials' figures, and a longer search goes on from them") {
  const Workspace workspace;
  workspace.write("k.cu", staged_copy);
  const std::string launch = "run k.cu k 'y=f32[4096]' 'x=f32[4096]' --json";
  const Value::Object first = workspace.hone(launch, "HONE_TUNE_TRIALS=3").json();
  CHECK(first.at("exhaustive") == false);
  const auto earlier = trials_by("WORDS", first);
  CHECK(earlier.at(64).at("order") == 1);

  const Value::Object second = workspace.hone(launch).json();
  CHECK(second.at("exhaustive") == true);
  std::map<std::int64_t, double> seconds;
  for (const auto& [words, trial] : trials_by("WORDS", second)) {
    CHECK(resource(trial, "static_shared") == 4 * words);
    CHECK(resource(trial, "dynamic_shared") == words);
    CHECK(trial.at("gb_per_s").as_double() * trial.at("time_us").as_double() == doctest::Approx(32.768));
    if (earlier.contains(words)) CHECK(trial.at("order") == earlier.at(words).at("order"));
    seconds[trial.at("order").as_int()] = trial.at("seconds").as_double();
  }
  REQUIRE(seconds.size() == 6);
  for (int order = 2; order <= 6; ++order) CHECK(seconds.at(order) > seconds.at(order - 1));

  REQUIRE(workspace.hone("cache prune --kind binary").status == 0);
  const Value::Object cached = workspace.hone(launch).json();
  CHECK(cached.at("trials") == 0);
  CHECK(cached.at("ranking") == second.at("ranking"));
  CHECK(cached.at("resources") == cached.at("ranking").as_list()[0].as_object().at("resources"));
  CHECK(cached.at("notes").as_list().empty());

  const Outcome smaller = workspace.hone("run k.cu k 'y=f32[3072]' 'x=f32[3072]'");
  for (const char* part : {"12288 bytes read and 12288 written", "% of a copy's ", "GB/s", "shared, B",
                           "a similar launch, which moved 32768 bytes where this one moves 24576"})
    CHECK_MESSAGE(contains(smaller.out, part), smaller.out);
}

TEST_CASE("a kernel with nothing to tune has its resources and its bandwidth") {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #pragma hone grid 1
    #pragma hone block 64
    __global__ void k(double* y, const float* x) { y[threadIdx.x] += x[threadIdx.x]; })");
  const Value::Object report = workspace.hone("run k.cu k 'y=f64[64]' 'x=f32[64]' --json").json();
  CHECK(resource(report, "threads") == 64);
  CHECK(resource(report, "static_shared") == 0);
  for (const char* name : {"registers", "spill_stores", "occupancy", "limited_by"})
    CHECK(resource(report, name).is_null() == (report.at("device") == "cpu"));
  const Value::Object& bandwidth = report.at("bandwidth").as_object();
  CHECK(bandwidth.at("bytes_read") == 768);
  CHECK(bandwidth.at("bytes_written") == 512);
  CHECK(bandwidth.at("gb_per_s").as_double() * report.at("time_us").as_double() == doctest::Approx(1.28));
  CHECK(bandwidth.at("copy_gb_per_s").as_double() * bandwidth.at("copy_us").as_double() ==
        doctest::Approx(1.28));
  CHECK(contains(to_string(report.at("notes")), "Counted as both read and written: y."));
}

TEST_CASE("a config that does not compile is rejected with its error, however many warnings come first") {
  const Workspace workspace;
  std::string source = "#pragma hone tune A = 1, 2\n#pragma hone grid 1\n#pragma hone block 1\n";
  source += "[[deprecated(\"it has a rounding error\")]] __device__ int old() { return 1; }\n";
  source += "template <int A> __global__ void k(int* y) {\n";
  for (int i = 0; i < 20; ++i) source += "  *y = old();\n";
  workspace.write("k.cu", source + "  static_assert(A == 1, \"too large a tile\");\n}");
  const std::string table = workspace.hone("run k.cu k 'y=i32[1]'").out;
  CHECK_MESSAGE(contains(table, "too large a tile"), table);
}

TEST_CASE("occupancy comes with what limits it" * doctest::skip(lacks_stand_in)) {
  const Workspace workspace;
  workspace.write("k.cu", R"(
    #pragma hone tune THREADS = 32, 256, 512
    #pragma hone grid 64
    #pragma hone block THREADS
    #pragma hone shared THREADS == 256 ? 100000 : 0
    __global__ void k(float* x) { x[threadIdx.x] = 1; })");
  const std::string launch = "run k.cu k 'x=f32[512]'";
  const std::string hopper = on_stand_in + "HONE_STAND_IN_CC=90 HONE_STAND_IN_PROCESSORS=4";
  const auto trials = trials_by("THREADS", workspace.hone(launch + " --json", hopper).json());
  const auto figures = [&](int threads) {
    Value::List list;
    for (const char* name : {"blocks_per_processor", "occupancy", "limited_by", "waves"})
      list.push_back(resource(trials.at(threads), name));
    return to_string(list);
  };
  CHECK(figures(32) == R"([32, 0.5, ["blocks"], 0.5])");
  CHECK(figures(256) == R"([2, 0.25, ["shared memory"], 8.0])");
  CHECK(figures(512) == R"([4, 1.0, ["warps"], 4.0])");
  const std::string table = workspace.hone(launch, hopper).out;
  CHECK_MESSAGE(contains(table, "0     100000        25%  shared memory  Config(THREADS=256)"), table);
}

}  // namespace
}  // namespace hone::testing
