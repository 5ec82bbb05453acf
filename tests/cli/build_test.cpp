// hone build, and its bundles on the stand-in driver with no compiler.
#include <hone/stream.h>

#include "workspace.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

const bool lacks_cuda = std::string(HONE_STAND_IN_FOLDER).empty();
const std::string stand_in = "LD_LIBRARY_PATH='" HONE_STAND_IN_FOLDER "' ";

std::string axpy(const std::string& n, const std::string& words_of_x = "") {
  return "axpy.cu axpy 'y=f32[" + n + "]' 'x=f32[" + n + "]" + words_of_x + "' a=2 n=" + n;
}

std::string fill(const std::string& n) { return "fill.cu fill 'y=f32[" + n + "]'"; }

struct Shipping : Workspace {
  /// fill.cu, with those directives and template parameters.
  void write_fill(const std::string& directives, const std::string& parameters,
                  const std::string& body = "") {
    write("fill.cu", directives + "\n#pragma hone arg n = y.size\n#pragma hone grid 1\ntemplate <" +
                         parameters + "> __global__ void fill(float* y, int n) {\n" + body +
                         "\nif (n > 0) y[0] = 1; }\n");
  }

  /// Also imports the bundle where `run_shipped` looks.
  Value::Object build(const std::string& words, const std::string& prefix = "") const {
    const Value::Object summary = hone("build " + words + " -o k.bundle --json", prefix).json();
    CHECK(hone("cache import k.bundle --json", "HONE_CACHE_DIR=shipped").json().at("entries") ==
          summary.at("entries"));
    return summary;
  }

  Outcome run_shipped(const std::string& words, const std::string& prefix = "") const {
    return hone("run " + words + " --json",
                stand_in + "HONE_CACHE_DIR=shipped HONE_NVRTC=none HONE_TUNE=cached-only " + prefix);
  }

  Value config_of(const std::string& words, const std::string& name, const std::string& prefix = "") const {
    return run_shipped(words, prefix).json().at("config").as_object().at(name);
  }
};

/// The application in tests/cli/shipped, recorded at one size on the best device.
struct ShippedApp : Shipping {
  ShippedApp() {
    for (const char* name : {"kernels.cu", "gain.cuh"})
      write(fs::path("project") / name, read_file(fs::path(HONE_SOURCE_DIR "/tests/cli/shipped") / name));
    const Outcome recording =
        run(HONE_SHIPPED_PROGRAM, "4096 0", "cd project && HONE_TUNE=off HONE_RECORD=l.jsonl");
    REQUIRE_MESSAGE(recording.status == 0, recording.err);
    // Each step finds the project in another place.
    fs::rename(*this / "project", *this / "built");
  }

  void ship(const std::string& words) {
    build("built/l.jsonl " + words);
    fs::rename(*this / "built", *this / "deployed");
  }

  Outcome run_app(const std::string& words, const std::string& prefix) const {
    return run(HONE_SHIPPED_PROGRAM, words,
               "cd deployed && HONE_CACHE_DIR=../shipped HONE_NVRTC=none HONE_TUNE=cached-only " + prefix);
  }
};

Value of_architecture(const Value::Object& summary, std::size_t index, const std::string& key) {
  return summary.at("architectures").as_list().at(index).as_object().at(key);
}

TEST_SUITE_BEGIN("build" * doctest::skip(lacks_cuda));

TEST_CASE_FIXTURE(Shipping, "build: defaults serve without a compiler, also at other sizes and alignments") {
  const Value::Object summary =
      build(axpy("4096") + " --arch sm_80,sm_90", stand_in + "LD_DEBUG=files LD_DEBUG_OUTPUT=loads");
  CHECK(of_architecture(summary, 1, "name") == "sm_90a");
  // With 32 and 64 bits, each aligned and not.
  CHECK(of_architecture(summary, 0, "binaries") == 4);
  std::string loaded;
  for (const auto& [name, content] : files()) {
    if (contains(name, "/loads.")) loaded += content;
  }
  CHECK(contains(loaded, "libnvrtc.so"));
  CHECK(!contains(loaded, "libcuda.so"));

  for (const std::string gpu : {"HONE_STAND_IN_CC=80", "HONE_STAND_IN_CC=90"}) {
    for (const std::string& launch : {axpy("4096"), axpy("77"), axpy("4096", " offset=4")})
      CHECK(config_of(launch, "BLOCK", gpu) == 64);
  }
  const Outcome wide = run_shipped("axpy.cu axpy 'y=f32[64] pointer' 'x=f32[64] pointer' a=2 n=64");
  CHECK(wide.json().at("types").as_object().at("n") == "i64");
  const Outcome in_mode_on = run_shipped(axpy("4096"), "HONE_TUNE=on");
  CHECK(in_mode_on.json().at("trials") == 0);
  CHECK(contains(in_mode_on.err, "--all-configs"));

  run_shipped("axpy.cu axpy 'y=f64[8]' 'x=f64[8]' a=2 n=8")
      .check_failure(1, {"T is f64, not f32", "hone build"});
  run_shipped(axpy("64"), "HONE_STAND_IN_CC=89").check_failure(1, {"for sm_80, sm_90a", "--arch sm_89"});
  // The builder's own cache has the binaries, and is no bundle.
  run_shipped(axpy("4096"), "HONE_CACHE_DIR=cache").check_failure(1, {"no tuning record"});
  CHECK(hone("cache verify", "HONE_CACHE_DIR=shipped").status == 0);
  CHECK(contains(hone("cache ls --kind shipment", "HONE_CACHE_DIR=shipped").out, "sm_90a"));

  const std::string first = read_file(*this / "k.bundle");
  CHECK(build(axpy("4096") + " --arch sm_90a,sm_80").at("compiles") == 0);
  CHECK(read_file(*this / "k.bundle") == first);
}

TEST_CASE_FIXTURE(Shipping, "build: a recorded launch is signed and holds only what it needs") {
  hone("run " + axpy("64"), "HONE_RECORD=launches.jsonl HONE_TUNE=off");
  hone("run axpy.cu axpy 'y=f64[8]' 'x=f64[8]' a=2 n=8 --json", stand_in).json();
  const Value::Object summary =
      build("launches.jsonl --arch sm_90a --exact", "HONE_SECRET=ours HONE_TUNE=cached-only");
  CHECK(of_architecture(summary, 0, "binaries") == 1);
  CHECK(hone("cache import k.bundle", "HONE_CACHE_DIR=other HONE_SECRET=ours").status == 0);
  hone("cache import k.bundle", "HONE_CACHE_DIR=other HONE_SECRET=theirs").check_failure(1, {"did not sign"});
  CHECK(config_of(axpy("99"), "BLOCK") == 64);
  run_shipped(axpy("64", " offset=4")).check_failure(1, {"no binary", "hone build"});
}

TEST_CASE_FIXTURE(ShippedApp, "build: an application with an op moves, and gets no stale binary") {
  ship("--arch sm_90a");
  for (const char* launch : {"4096 0", "77 1"}) {
    const Outcome outcome = run_app(launch, stand_in);
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(contains(outcome.out, "\n0 compiles"));
  }
  const Outcome tuning = run_app("4096 0", stand_in + "HONE_TUNE=on");
  CHECK_MESSAGE(contains(tuning.out, "of 4 ranked"), tuning.out, tuning.err);

  write("deployed/gain.cuh", "constexpr float gain = 3;\n");
  run_app("77 1", stand_in).check_failure(1, {"gain.cuh has changed", "hone build"});
  fs::copy_file(HONE_SOURCE_DIR "/tests/cli/shipped/gain.cuh", *this / "deployed/gain.cuh",
                fs::copy_options::overwrite_existing);
  std::string source = read_file(*this / "deployed/kernels.cu");
  write("deployed/kernels.cu", source.replace(source.find("+= gain"), 1, "-"));
  run_app("77 1", stand_in).check_failure(1, {"axpy", "cached-only"});
}

TEST_CASE_FIXTURE(ShippedApp,
                  "build: a GPU gets right results from a bundle" * doctest::skip(cuda_device_count() == 0)) {
  const Value binary = Value::from_json(hone("cache ls --kind binary --json").out).as_list().at(0);
  ship("--all-configs --arch " + binary.as_object().at("device").as_string());
  for (const std::string mode : {"cached-only", "on"}) {
    for (const char* launch : {"4096 0", "77 1", "100000 2", "8 4"}) {
      const Outcome outcome = run_app(launch, "HONE_TUNE=" + mode);
      CHECK_MESSAGE(outcome.status == 0, outcome.err);
      CHECK_MESSAGE(!contains(outcome.out, "WRONG"), outcome.out);
    }
  }
  CHECK(contains(run_app("4096 0", "").out, "of 2 ranked"));
}

TEST_CASE_FIXTURE(Shipping,
                  "build: an op may have configs that cannot run, but no kernel that never compiles") {
  write_fill("#pragma hone tune BLOCK = 32\n#pragma hone block BLOCK", "int BLOCK",
             "static_assert(BLOCK != 64);");
  const auto line = [](const std::string& block) {
    return R"({"version": 1, "kernel": "fill", "file": "fill.cu", "arguments": ["y=f32[8]"], )"
           R"("op": {"name": "clear", "config": {"BLOCK": )" +
           block + "}}}\n";
  };
  write("launches.jsonl", line("64") + line("128") + line("2048"));
  const Value::Object summary = build("launches.jsonl --arch sm_80 --exact");
  CHECK(of_architecture(summary, 0, "binaries") == 1);
  CHECK(summary.at("notes").as_list().size() == 2);
  write("launches.jsonl", line("64"));
  hone("build launches.jsonl --arch sm_80 -o k.bundle")
      .check_failure(1, {"launches.jsonl:1", "static_assert"});
}

TEST_CASE_FIXTURE(Shipping, "build: the records of each model travel, from a layer too") {
  const std::string one = "HONE_STAND_IN_NAME=One ", two = "HONE_STAND_IN_NAME=Two HONE_CACHE_DIR=layer ";
  const Value winner = hone("run " + axpy("4096") + " --json", stand_in + one).json().at("config");
  hone("run " + axpy("4096") + " --json", stand_in + two).json();
  hone("run " + axpy("4096") + " --json", stand_in + "HONE_STAND_IN_NAME=Old HONE_STAND_IN_CC=80").json();
  const Value::Object summary = build(axpy("4096") + " --arch sm_90a --exact", "HONE_CACHE_LAYERS=layer");
  CHECK(of_architecture(summary, 0, "records") == 2);
  CHECK(of_architecture(summary, 0, "models").as_list().size() == 2);

  const Outcome recorded = run_shipped(axpy("4096"), one);
  CHECK(recorded.json().at("config") == winner);
  CHECK(recorded.json().at("ranking").as_list().size() == 2);
  CHECK(recorded.err.empty());
  CHECK(contains(run_shipped(axpy("100"), one).err, "the nearest record's config"));
  CHECK(run_shipped(axpy("4096"), "HONE_STAND_IN_NAME=Three").json().at("ranking").as_list().empty());
}

TEST_CASE_FIXTURE(Shipping, "build: the records of other sizes travel, with their winners") {
  // The stand-in times all configs alike, so the first that is allowed wins.
  write_fill(
      "#pragma hone tune BLOCK = 32, 64, 128\n#pragma hone block BLOCK\n#pragma hone require BLOCK != 32 || "
      "n != 4000\n"
      "#pragma hone let IS_LARGE = n > 1000",
      "int BLOCK, bool IS_LARGE");
  hone("run " + fill("4000") + " --json", stand_in).json();
  CHECK(of_architecture(build(fill("8") + " --arch sm_90a --exact"), 0, "records") == 0);
  CHECK(of_architecture(build(fill("8") + " --arch sm_90a"), 0, "records") == 1);
  CHECK(config_of(fill("4000"), "BLOCK") == 64);
}

TEST_CASE_FIXTURE(Shipping, "build: a winner that another compiler built is checked again") {
  fs::copy(HONE_SOURCE_DIR "/tests/cli/version1", path(), fs::copy_options::recursive);
  for (const auto& file : fs::recursive_directory_iterator(path()))
    fs::permissions(file, fs::perms::group_write | fs::perms::others_write, fs::perm_options::remove);
  const std::string launch = "project/plain.cu add 'y=f32[256]' 'x=f32[256]' n=256";
  CHECK(of_architecture(build(launch + " --arch sm_90a --exact", "HONE_CACHE_LAYERS=h200"), 0, "records") ==
        1);
  const Outcome outcome =
      run_shipped(launch, "HONE_STAND_IN_NAME='NVIDIA H200' HONE_STAND_IN_PROCESSORS=132");
  CHECK(outcome.json().at("ranking").as_list().size() == 2);
}

TEST_CASE_FIXTURE(Shipping, "build: with all configs, a host without a compiler tunes") {
  build(axpy("4096") + " --arch sm_90a --all-configs --exact");
  for (const std::string n : {"4096", "100"}) {
    const Value::Object tuned = run_shipped(axpy(n), "HONE_TUNE=on").json();
    CHECK(tuned.at("trials") == 2);
    CHECK(tuned.at("compiles") == 0);
    CHECK(run_shipped(axpy(n)).json().at("ranking").as_list().size() == 2);
  }
  write_fill(
      "#pragma hone tune A = 1, 2, 3, 4, 5, 6, 7, 8, 9\n#pragma hone tune B = 1, 2, 3, 4, 5, 6, 7, 8, 9\n"
      "#pragma hone tune C = 1, 2, 3, 4, 5, 6, 7, 8, 9\n#pragma hone tune D = 1, 2, 3, 4, 5, 6, 7, 8, 9\n"
      "#pragma hone block 32",
      "int A, int B, int C, int D");
  hone("build " + fill("8") + " --arch sm_90a --all-configs -o many.bundle")
      .check_failure(1, {"more than 4096 configs"});
}

TEST_CASE_FIXTURE(Shipping, "build: other sizes get their own default and their own constants") {
  write_fill(
      "#pragma hone tune BLOCK = 128, 32\n#pragma hone block BLOCK\n#pragma hone require n % BLOCK == 0 || "
      "BLOCK == 32\n"
      "#pragma hone let IS_LARGE = n > 1000\n#pragma hone specialize n value",
      "int BLOCK, bool IS_LARGE");
  build(fill("256") + " --arch sm_90a");
  CHECK(config_of(fill("384"), "BLOCK") == 128);
  CHECK(config_of(fill("12800"), "BLOCK") == 128);
  CHECK(config_of(fill("5"), "BLOCK") == 32);
  CHECK(config_of(fill("5001"), "BLOCK") == 32);
}

TEST_CASE_FIXTURE(Shipping, "build: a size that is compiled in is not guessed") {
  write_fill("#pragma hone block 32\n#pragma hone let N = n", "int N");
  CHECK(of_architecture(build(fill("{8,16}") + " --arch sm_90a"), 0, "binaries") == 4);
  CHECK(run_shipped(fill("16")).status == 0);
  run_shipped(fill("12")).check_failure(1, {"N is 12, not ", "HONE_RECORD"});
}

TEST_CASE_FIXTURE(Shipping, "build: no other config takes the place of a default that is missing") {
  write_fill(
      "#pragma hone tune BLOCK = 128, 32\n#pragma hone block BLOCK\n#pragma hone require n % BLOCK == 0 || "
      "BLOCK == 32",
      "int BLOCK");
  build(fill("5") + " --arch sm_90a --exact");
  CHECK(config_of(fill("7"), "BLOCK") == 32);
  run_shipped(fill("128")).check_failure(1, {"BLOCK=128", "no binary"});
}

TEST_CASE_FIXTURE(Shipping, "build: a ranked config that is missing is passed over") {
  write_fill(
      "#pragma hone tune BLOCK = 32, 64, 128\n#pragma hone block BLOCK\n#pragma hone key 1\n"
      "#pragma hone let N = BLOCK == 32 ? 0 : n\n#pragma hone require BLOCK != 32 || n != 8",
      "int BLOCK, int N");
  // At this size, the default of all other sizes is not ranked.
  hone("run " + fill("8") + " --json", stand_in).json();
  build(fill("{8,9}") + " --arch sm_90a --exact");
  const Value::Object run = run_shipped(fill("10")).json();
  CHECK(run.at("config").as_object().at("BLOCK") == 32);
  CHECK(run.at("ranking").as_list().size() == 2);
}

TEST_CASE_FIXTURE(Shipping, "build: the default is the first config that compiles and fits") {
  write_fill(
      "#pragma hone tune STEP = 0, 1, 2, 3\n#pragma hone block 32\n#pragma hone shared STEP == 1 ? "
      "device.max_shared : 0",
      "int STEP", "static_assert(STEP != 0); __shared__ volatile float s[64]; s[n] = 1; y[1] = s[0];");
  CHECK(of_architecture(build(fill("8") + " --arch sm_80,sm_90a --exact"), 0, "binaries") == 2);
  CHECK(config_of(fill("8"), "STEP", "HONE_STAND_IN_CC=80") == 2);
  CHECK(config_of(fill("8"), "STEP") == 2);
}

TEST_CASE_FIXTURE(Shipping, "build: models of one architecture differ in their processors") {
  write_fill("#pragma hone block 32\n#pragma hone let IS_LARGE = device.processors > 100", "bool IS_LARGE");
  CHECK(of_architecture(build(fill("8") + " --arch sm_90a --exact"), 0, "binaries") == 2);
  for (const std::string count : {"14", "132"})
    CHECK(run_shipped(fill("8"), "HONE_STAND_IN_PROCESSORS=" + count).status == 0);

  write_fill("#pragma hone block 32\n#pragma hone let SMS = device.processors", "int SMS");
  hone("build " + fill("8") + " --arch sm_90a -o k.bundle")
      .check_failure(1, {"device.processors", "--processors"});
  build(fill("8") + " --arch sm_90a --exact --processors 114,132");
  CHECK(run_shipped(fill("8"), "HONE_STAND_IN_PROCESSORS=114").status == 0);
  run_shipped(fill("8"), "HONE_STAND_IN_PROCESSORS=78").check_failure(1, {"no binary"});
}

TEST_CASE_FIXTURE(Shipping, "build: structs and variables have their probes") {
  write("scale.cu", R"(
namespace tables { __device__ float factor[2]; }
struct Range { int low, high; };
struct Part { float* y; int n; };
#pragma hone grid 1
#pragma hone block 32
__global__ void scale(Part part, Range range) { part.y[range.low] *= tables::factor[0]; })");
  write("launches.jsonl",
        R"j({"version": 1, "kernel": "scale", "file": "scale.cu", "variables": ["tables::factor=f32[2]"], )j"
        R"j("arguments": ["part.y=f32[8]", "part.n=8", "range=bytes(0000000001000000) checked"]})j"
        "\n");
  build("launches.jsonl --arch sm_90a --exact");
  const Outcome outcome =
      hone("tune launches.jsonl --json", stand_in + "HONE_CACHE_DIR=shipped HONE_NVRTC=none");
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
}

TEST_CASE_FIXTURE(Shipping, "build: what is ruled out or skipped is noted") {
  write_fill("#pragma hone block 32\n#pragma hone require device.cc >= 90", "class = void");
  write("launches.jsonl", R"({"version": 1, "kernel": "fill", "file": "fill.cu", "arguments": ["y=f32[8]"]})"
                          "\n"
                          R"({"version": 1, "kernel": "chain", "skip": "it is an op"})"
                          "\n");
  const Value::Object summary = build("launches.jsonl --arch sm_80,sm_90a --exact");
  CHECK(of_architecture(summary, 0, "launches") == 0);
  CHECK(of_architecture(summary, 1, "launches") == 1);
  const std::string notes = to_string(summary.at("notes"));
  CHECK(contains(notes, "it is an op"));
  CHECK(contains(notes, "launches.jsonl:1, for sm_80"));
  hone("build launches.jsonl --arch sm_80 -o k.bundle")
      .check_failure(1, {"launches.jsonl:1", "does not hold"});
}

TEST_CASE_FIXTURE(Shipping, "build: launches that share a load keep their own blocks and options") {
  write("fill.cu",
        "#pragma hone option N = 1\n#pragma hone grid 1\ntemplate <int N>\n"
        "__global__ void __launch_bounds__(64) fill(float* y) { y[0] = N; }\n");
  const auto line = [](const std::string& members) {
    return R"({"version": 1, "kernel": "fill", "file": "fill.cu", "arguments": ["y=f32[8]"], )" + members +
           "}\n";
  };
  const std::string good = line(R"("block": [32])") + line(R"("block": [64], "options": {"N": 2})");
  write("launches.jsonl", good);
  CHECK(of_architecture(build("launches.jsonl --arch sm_80 --exact"), 0, "binaries") == 2);
  CHECK(of_architecture(build(fill("8") + " --set 'N={1,2,3}' --directive 'block 32' --arch sm_80 --exact"),
                        0, "binaries") == 3);
  write("launches.jsonl", good + line(R"("block": [128])"));
  hone("build launches.jsonl --arch sm_80 -o k.bundle").check_failure(1, {"launches.jsonl:3", "128"});
}

TEST_CASE_FIXTURE(Shipping, "build: all architectures") {
  write_fill("#pragma hone block 32", "class = void");
  const Value::Object summary = build(fill("8") + " --arch all --exact");
  const std::size_t count = summary.at("architectures").as_list().size();
  CHECK(count >= 5);
  for (std::size_t i = 0; i < count; ++i) CHECK(of_architecture(summary, i, "binaries") == 1);
  CHECK(run_shipped(fill("8"), "HONE_STAND_IN_CC=86").status == 0);
}

TEST_CASE_FIXTURE(Shipping, "build: a failure names its cause, and leaves the old bundle") {
  build(axpy("64") + " --arch sm_80 --exact");
  const std::string old = read_file(*this / "k.bundle");
  write("table.cuh", "// Included by a kernel, perhaps.\n");
  write_fill("#pragma hone tune BLOCK = 32, 64, 128\n#pragma hone block BLOCK", "int BLOCK", "misspelt();");
  const auto before = files();
  const std::string words = "build " + axpy("64") + " -o k.bundle --arch ";
  hone(words + "sm_99").check_failure(1, {"cannot compile for sm_99a", "sm_80, sm_86"});
  hone(words + "sm_80a").check_failure(2, {"give sm_80"});
  hone(words + "cpu").check_failure(2, {"'cpu' is no architecture"});
  hone(words + "sm_80 --processors 0").check_failure(2, {"0 processors"});
  hone(words + "sm_80", "HONE_NVRTC=none").check_failure(1, {"no compiler", "HONE_NVRTC"});
  hone("build " + axpy("64") + " -o k.bundle").check_failure(2, {"--arch"});
  hone("build " + axpy("64") + " -o absent/k.bundle --arch sm_80")
      .check_failure(1, {"cannot write absent/k.bundle"});
  hone("build " + axpy("64") + " -o table.cuh --arch sm_80").check_failure(1, {"table.cuh is not a bundle"});
  CHECK(files() == before);
  hone("build " + fill("8") + " -o k.bundle --arch sm_80").check_failure(1, {"for sm_80", "misspelt"});
  CHECK(read_file(*this / "k.bundle") == old);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
