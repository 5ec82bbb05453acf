// Kernels on the CPU, as gdb and perf see them.
#include <hone/hone.h>
#include <sys/stat.h>
#include <unistd.h>

#include <regex>

#include "support/testing.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

constexpr const char* source = R"(__device__ float step(float value, int round) {
  const float half = value * 0.5f;
  return half + round;  // line 3
}
#pragma hone tune BLOCK = 4
#pragma hone block BLOCK
#pragma hone grid 1
template <int BLOCK, class T>
__global__ void spin(T* y, int steps) {
  T value = y[threadIdx.x];
  for (int i = 0; i < steps; ++i) value = step(value, i);
  y[threadIdx.x] = value;  // line 12
}
)";

fs::path perf_map_of(const std::string& process) { return "/tmp/perf-" + process + ".map"; }

struct Session : TemporaryFolder {
  Session() { write("project/spin.cu", source); }
  ~Session() {
    for (const fs::path& map : maps) fs::remove(map);
  }

  /// All that a shell command prints. The maps of debuggees stay until the end of the test.
  std::string run(const std::string& command) {
    const std::string line = "cd '" + path().string() +
                             "' && export HOME=$PWD HONE_CACHE_DIR=$PWD/cache && { " + command +
                             "; } >printed 2>&1";
    succeeded = std::system(line.c_str()) == 0;
    std::string printed = read_file(*this / "printed");
    if (std::smatch process; std::regex_search(printed, process, std::regex("process (\\d+) +(starts|1 )")))
      maps.push_back(perf_map_of(process[1]));
    return printed;
  }

  void skip_unless(const std::string& command, const char* why) {
    run(command);
    if (succeeded) return;
    std::printf("skipped: %s\n", why);
    fs::remove_all(path());
    std::exit(77);
  }

  void skip_without_gdb() {
    skip_unless("gdb -nx -batch -return-child-result -ex run /bin/true",
                "gdb is missing, or may not trace here");
  }

  static std::string debuggee(const std::string& kind) {
    return "'" HONE_DEBUGGEE_FOLDER "/debuggee-" + kind + "'";
  }

  bool succeeded = false;
  std::vector<fs::path> maps;
};

bool matches(const std::string& text, const char* pattern) {
  return std::regex_search(text, std::regex(pattern));
}

TEST_SUITE("gdb") {
  TEST_CASE_FIXTURE(Session,
                    "gdb stops at a kernel's line, and shows its source, its variables and its callers") {
    skip_without_gdb();
    // The binary is cached under one folder and then used under another.
    run("HONE_DEBUG=1 " + debuggee("plain") + " project/spin.cu 2 && mv project moved");
    REQUIRE(succeeded);
    write("commands", R"(set breakpoint pending on
      break spin.cu:3
      break after_unloading
      run
      print half
      backtrace
      disable 1
      continue
      echo unloaded:\n
      info line spin.cu:3)");
    for (const std::string kind : {"plain", "with-jit"}) {
      const std::string printed =
          run("HONE_DEBUG=1 HONE_TUNE=cached-only gdb -nx -batch -x commands --args " + debuggee(kind) +
              " moved/spin.cu 2");
      INFO(kind, ":\n", printed);
      CHECK(contains(printed, "return half + round;  // line 3"));
      CHECK(contains(printed, "$1 = 0.75"));
      CHECK(matches(
          printed,
          R"(#0 +step \(value=1.5, round=0\) at .*spin.cu:3\n#1 .*spin<4, float>.* at .*spin.cu:11\n)"));
      CHECK(matches(printed, R"(#\d+ +(.* in )?main )"));
      CHECK(contains(printed, "No source file named spin.cu"));
    }
  }

  TEST_CASE_FIXTURE(Session, "under hone run, gdb stops after a barrier, once for each thread") {
    skip_without_gdb();
    write("project/swap.cu", R"(__global__ void swap(float* y) {
      __shared__ float values[64];
      const int mine = threadIdx.x + 100;
      values[threadIdx.x] = mine;
      __syncthreads();
      y[threadIdx.x] = values[63 - threadIdx.x] + mine;  // line 6
    })");
    write("commands", R"(set breakpoint pending on
      break swap.cu:6
      run
      continue
      backtrace
      print mine
      print threadIdx
      print blockDim.x
      print values[5]
      info inferiors
      ignore 1 100
      continue
      info breakpoints)");
    const std::string printed = run("HONE_DEBUG=1 gdb -nx -batch -x commands --args '" HONE_PROGRAM
                                    "' run project/swap.cu swap "
                                    "y='f32[64]' --device cpu --directive 'grid 1' --directive 'block 64'");
    INFO(printed);
    CHECK(contains(printed, "+ mine;  // line 6"));
    CHECK(matches(printed, R"(#0 +swap .* at .*swap.cu:6\n)"));
    for (const char* value : {"$1 = 101", "$2 = {x = 1, y = 0, z = 0}", "$3 = 64", "$4 = 105"})
      CHECK(contains(printed, value));
    CHECK(contains(printed, "launch_list"));
    CHECK(contains(printed, "already hit 64 times"));
  }
}

TEST_SUITE("perf") {
  TEST_CASE_FIXTURE(Session, "perf names the kernel") {
    const std::string record = "perf record -N -e cpu-clock:u -o samples ";
    skip_unless(record + "true", "perf is missing, or may not record here");
    run("HONE_DEBUG=1 " + debuggee("plain") + " project/spin.cu 1");
    run("HONE_DEBUG=1 " + record + debuggee("plain") + " project/spin.cu 5000000");
    REQUIRE(succeeded);
    const std::string report = run("perf report -i samples --stdio --sort symbol --percent-limit 5");
    CHECK_MESSAGE(contains(report, "spin<4, float>"), report);
  }
}

TEST_SUITE("perf-map") {
  TEST_CASE_FIXTURE(Session,
                    "only code with lines is in perf's map, and only a file of the user's own is written") {
    const fs::path map = maps.emplace_back(perf_map_of(std::to_string(getpid())));
    fs::remove(map);
    const auto launch = [&](const std::vector<std::string>& flags) {
      std::vector<float> y(4, 1);
      Engine({.cache_dir = *this / "cache"}).load(*this / "project/spin.cu", "spin", {.flags = flags})(y, 1);
      CHECK(y[3] == 0.5F);
    };
    launch({});
    CHECK_FALSE(fs::exists(map));

    const fs::path other = write("other", "kept");
    fs::create_symlink(other, map);
    launch({"-lineinfo"});
    CHECK(read_file(other) == "kept");
    fs::remove(map);
    REQUIRE(mkfifo(map.c_str(), 0600) == 0);
    launch({"-lineinfo"});
    fs::remove(map);

    std::ofstream(map) << "1000 10 of another compiler\n";
    launch({"-lineinfo"});
    const std::string lines = read_file(map);
    CHECK_MESSAGE(matches(lines, "^1000 10 of another compiler\n([0-9a-f]+ [0-9a-f]+ .+\n)+$"), lines);
    CHECK_MESSAGE(contains(lines, " spin<4, float>"), lines);
  }
}

}  // namespace
}  // namespace hone::testing
