// What the first release stored still opens, and its records are still found.
#include "workspace.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

struct Sample : Workspace {
  Sample() {
    fs::copy(HONE_SOURCE_DIR "/tests/cli/version1", path(), fs::copy_options::recursive);
    for (const auto& file : fs::recursive_directory_iterator(path()))
      fs::permissions(file, fs::perms::group_write | fs::perms::others_write, fs::perm_options::remove);
  }

  /// Shows each entry of that kind, and returns how many there are.
  std::size_t show_all(const std::string& kind, const std::string& folder) const {
    const Value entries = Value::from_json(hone("cache ls --json --kind " + kind, folder).out);
    for (const Value& entry : entries.as_list()) {
      const Value::Object& listed = entry.as_object();
      CHECK(hone("cache show --json " + listed.at("key").as_string(), folder).json().at("kernel") ==
            listed.at("kernel"));
    }
    return entries.as_list().size();
  }

  /// With no compiler, which lets entries of any compiler serve.
  Outcome launch(const std::string& name) const {
    return run(HONE_LAUNCHES_PROGRAM, "project cuda " + name,
               "HONE_CACHE_DIR=h200 HONE_NVRTC=none HONE_TUNE=cached-only HONE_STAND_IN_NAME='NVIDIA H200' "
               "HONE_STAND_IN_PROCESSORS=132 LD_LIBRARY_PATH='" HONE_STAND_IN_FOLDER "'");
  }
};

TEST_CASE("a cache and a bundle of format version 1 open whole") {
  const Sample workspace;
  CHECK(workspace.hone("cache import all.bundle --json", "HONE_CACHE_DIR=imported").json().at("entries") ==
        4);
  for (const std::string folder : {"HONE_CACHE_DIR=cache", "HONE_CACHE_DIR=imported"}) {
    const Value::Object verdict = workspace.hone("cache verify --json", folder).json();
    CHECK(verdict.at("checked") == 8);
    CHECK(verdict.at("newer") == 0);
    const Value binaries = Value::from_json(workspace.hone("cache ls --json --kind binary", folder).out);
    const Value::Object binary =
        workspace
            .hone("cache show --json " + binaries.as_list().at(1).as_object().at("key").as_string(), folder)
            .json();
    CHECK(binary.at("registers").as_int() > 0);
    CHECK(contains(binary.at("ptx").as_string(), ".entry"));
    if (std::string(HONE_STAND_IN_FOLDER).empty()) continue;
    const std::string stand_in =
        folder + " HONE_NVRTC=none HONE_TUNE=cached-only LD_LIBRARY_PATH='" HONE_STAND_IN_FOLDER "'";
    const Value::Object report = workspace.hone("run fill.cu fill 'y=f32[64]' --json", stand_in).json();
    REQUIRE(report.at("ranking").as_list().size() == 2);
    CHECK(report.at("ranking").as_list()[0].as_object().at("resources").is_null());
    CHECK(contains(to_string(report.at("notes")), "An earlier release tried 2 of these configs"));
    CHECK(report.at("resources").as_object().at("registers").as_int() > 0);
  }
}

TEST_CASE_FIXTURE(Sample, "version 1: every entry of a GPU and of a CPU opens") {
  CHECK(hone("cache import cpu.bundle --json", "HONE_CACHE_DIR=cpu").json().at("entries") == 7);
  for (const std::string folder : {"HONE_CACHE_DIR=h200", "HONE_CACHE_DIR=cpu"})
    CHECK(hone("cache verify --json", folder).json().at("newer") == 0);
  CHECK(show_all("record", "HONE_CACHE_DIR=h200") == 11);
  CHECK(show_all("binary", "HONE_CACHE_DIR=h200") == 14);
  CHECK(show_all("record", "HONE_CACHE_DIR=cpu") == 2);
  CHECK(show_all("binary", "HONE_CACHE_DIR=cpu") == 3);
}

TEST_CASE_FIXTURE(Sample, "version 1: a GPU's records are found, and their winners serve" *
                              doctest::skip(std::string(HONE_STAND_IN_FOLDER).empty())) {
  const std::map<std::string, std::string> winners{
      {"plain", "BLOCK=32"},
      {"option", "BLOCK=64"},
      {"global", "BLOCK=32"},
      {"op", "COPY=0"},
      {"kernel-as-reference", "BLOCK=32"},
      {"op-as-reference", "BLOCK=64"},
      {"verifier", "BLOCK=64"},
      {"kernel-in-header", "BLOCK=64"},
      {"headers-in-memory", "BLOCK=1"},
  };
  for (const auto& [name, winner] : winners) {
    const Outcome outcome = launch(name);
    CHECK_MESSAGE(outcome.out == std::string(name).append(": Config(").append(winner).append(") of 2\n"),
                  outcome.err);
  }
  // Its record is found. Its binary was made with a host function that is now dropped.
  launch("headers").check_failure(1, {"Config(BLOCK=32): no binary is cached"});
  // Its record was keyed by what was left of the source.
  launch("host-code").check_failure(1, {"no tuning record"});
}

}  // namespace
}  // namespace hone::testing
