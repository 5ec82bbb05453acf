#include <algorithm>

#include "workspace.h"

namespace hone::testing {
namespace {

constexpr const char* sizes = "tune axpy.cu axpy 'x=f32[{100,1000}]' 'y=f32[x.shape]' a=2 n=x.size";

std::vector<std::string> each(const Value::Object& result, const char* key) {
  std::vector<std::string> all;
  for (const Value& launch : result.at("launches").as_list())
    all.push_back(launch.as_object().at(key).as_string());
  return all;
}

TEST_CASE("hone tune tunes each combination, says how far it is, and goes on where it was stopped") {
  const Workspace workspace;
  // As a shell for the application may have them.
  const Outcome first =
      workspace.hone(sizes, "HONE_TUNE=cached-only HONE_MAX_TUNINGS=1 HONE_RECORD=own.jsonl");
  REQUIRE_MESSAGE(first.status == 0, first.err);
  for (const char* part : {"[1/2 on ", "n=100: tuned in ", " s left", "[2/2 on "})
    CHECK_MESSAGE(contains(first.err, part), first.err);
  for (const char* part : {"axpy x=f32[1000] y=f32[1000] a=2 n=1000\n  tuned     Config(BLOCK=",
                           ": 2 tuned. Compiles 2, trials 4."})
    CHECK_MESSAGE(contains(first.out, part), first.out);
  CHECK_FALSE(std::filesystem::exists(workspace / "own.jsonl"));

  const Value::Object more =
      workspace
          .hone("tune axpy.cu axpy 'N={100,1000,5000}' 'x=f32[N]' 'y=f32[N]' a=2 n=N --json --report r.html")
          .json();
  CHECK(each(more, "outcome") == std::vector<std::string>{"cached", "cached", "tuned"});
  CHECK(more.at("trials") == 2);
  CHECK(more.at("compiles") == 0);
  CHECK(contains(read_file(workspace / "r.html"), "n=5000"));
  const Value::Object run =
      workspace.hone("run axpy.cu axpy 'x=f32[100]' 'y=f32[100]' a=2 n=100 --json").json();
  const Value::Object& same = more.at("launches").as_list()[0].as_object();
  CHECK(run.at("trials") == 0);
  CHECK(same.at("config") == run.at("config"));
  CHECK(same.at("time_us").as_double() > 0);
  for (const auto& [key, value] : run) CHECK_MESSAGE(same.contains(key), key);
}

TEST_CASE("a launch that fails stops no other") {
  const Workspace workspace;
  workspace.write("launches.jsonl", R"(
    {"version": 1, "kernel": "gone", "file": "axpy.cu"}
    {"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[9]", "x=f64[9]", "a=1", "n=9"]}
    {"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[9] data=lost.bin", "x=f32[9]", "a=1", "n=9"]}
    {"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[90]", "x=f32[90]", "a=1", "n=90"]})");
  const Outcome outcome = workspace.hone("tune launches.jsonl --json");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "3 launches failed"));
  const Value::Object result = Value::from_json(outcome.out).as_object();
  CHECK(each(result, "outcome") == std::vector<std::string>{"failed", "failed", "failed", "tuned"});
  CHECK(each(result, "line")[2] == "launches.jsonl:4");
  CHECK(contains(result.at("launches").as_list()[2].to_json(), "cannot read lost.bin"));
}

TEST_CASE("a tuning that cannot be stored is a failure") {
  const Workspace workspace;
  workspace.write("file", "");
  const Outcome outcome = workspace.hone(sizes, "HONE_CACHE_DIR=file/cache");
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(contains(outcome.out, "HONE_CACHE_DIR"), outcome.out);
  CHECK(contains(outcome.out, "2 failed"));
}

TEST_CASE("a wrong command or file is refused before any work") {
  const Workspace workspace;
  workspace.write("empty.jsonl", "\n");
  workspace.write(
      "cut.jsonl",
      R"({"version": 1, "kernel": "axpy", "file": "axpy.cu", "arguments": ["y=f32[9]", "x=f32[9]", "a=1", "n=9"]})"
      "\n{\"version\": 1, \"ker");
  workspace.hone("tune cut.jsonl").check_failure(1, {"cut.jsonl:2:"});
  workspace.hone("tune empty.jsonl").check_failure(1, {"no launches", "HONE_RECORD"});
  workspace.hone("tune none.jsonl").check_failure(1, {"cannot read none.jsonl"});
  workspace.hone("tune axpy.cu").check_failure(2, {"name of a kernel"});
  workspace.hone("tune cut.jsonl -D A").check_failure(2, {"edit it"});
  workspace.hone("tune axpy.cu axpy 'x=f32[{1,2}]'").check_failure(2, {"is missing 'y'"});
  workspace.hone("tune axpy.cu axpy n=1 n=2").check_failure(2, {"given twice", "quote"});
  workspace.hone(std::string(sizes) + " --report none/r.html").check_failure(1, {"cannot save"});
  for (const std::string& command :
       {std::string(sizes) + " --report cut.jsonl", std::string("cache export cut.jsonl")})
    workspace.hone(command).check_failure(1, {"would be replaced"});
  CHECK(read_file(workspace / "cut.jsonl").starts_with("{"));
  CHECK_FALSE(std::filesystem::exists(workspace / "cache"));
}

TEST_CASE("--device all gives each GPU of one model a share" *
          doctest::skip(sizeof HONE_STAND_IN_FOLDER == 1)) {
  const Workspace workspace;
  // The stand-in runs no kernel, so only this one's compiles and records are real.
  workspace.write("k.cu",
                  "#pragma hone tune B = 32, 64\n#pragma hone block B\n#pragma hone grid 1\n__global__ void "
                  "k(const float* x) {}");
  const Outcome outcome = workspace.hone("tune k.cu k 'x=f32[{1,2,4,8,16,32,64,128}]' --device all --json",
                                         "LD_LIBRARY_PATH=" HONE_STAND_IN_FOLDER " HONE_STAND_IN_DEVICES=3");
  const Value::Object result = outcome.json();
  CHECK(each(result, "outcome") == std::vector<std::string>(8, "tuned"));
  CHECK(result.at("trials") == 16);
  CHECK(result.at("compiles").as_int() <= 2);
  for (const char* device : {"cuda:0", "cuda:1", "cuda:2"})
    CHECK(std::ranges::count(each(result, "device"), device) > 0);
}

TEST_CASE("hone run takes views of one memory, and saves them row-major") {
  const Workspace workspace;
  workspace.write("k.cu",
                  "#pragma hone block 6\n#pragma hone grid 1\n#pragma hone strided t\n"
                  "__global__ void k(int* y, const int* t, int n) { y[threadIdx.x] = threadIdx.x + n; }");
  workspace
      .hone(
          "run k.cu k 'y=i32[2,3]' 't=i32[3,2] strides=(1,y.shape[1]) in=y' 'n=10*y.shape[0]' --save t=t.npy "
          "--json")
      .json();
  CHECK(workspace.load<int>("t.npy") == std::vector{20, 23, 21, 24, 22, 25});
}

}  // namespace
}  // namespace hone::testing
