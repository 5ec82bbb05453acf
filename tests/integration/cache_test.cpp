// What a second engine finds on disk, and what makes it miss.
#include "integration/fixture.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

/// Runs `project`/kernel.cu in an engine of its own.
struct Project : Fixture {
  Project() {
    folder.write("project/kernel.cu", "#include \"outer.h\"\n" + one_thread + R"(
      #pragma hone tune UNUSED = 1, 2
      template <int UNUSED> __global__ void k(int* out) { *out = VALUE; })");
    folder.write("project/outer.h", "#include <inner.h>\n");
    folder.write("project/include/inner.h", "#define VALUE 1\n");
  }

  Stats run(int expected, const std::string& project = "project", const std::string& cache = "cache",
            TuneMode mode = TuneMode::on) {
    Settings own = settings();
    own.cache_dir = folder / cache;
    own.tune = mode;
    const Engine fresh(own);
    Buffer<int> out(device(), 1);
    fresh.load(folder / project / "kernel.cu", "k", {.includes = {folder / project / "include"}})(out);
    CHECK_RESULT(out.to_vector()[0] == expected);
    return fresh.stats();
  }
};

bool is_hit(const Stats& stats) { return stats.compiles == 0 && stats.trials == 0 && stats.disk_hits == 2; }
bool is_miss(const Stats& stats) { return stats.compiles == 2 && stats.trials == 2; }

TEST_CASE_FIXTURE(Project, "headers that were read, or looked for, decide a hit") {
  CHECK(is_miss(run(1)));
  CHECK(is_hit(run(1)));
  folder.write("project/include/unrelated.h", "#define VALUE 9\n");
  CHECK(is_hit(run(1)));
  folder.write("project/include/inner.h", "#define VALUE 2\n");
  CHECK(is_miss(run(2)));
  folder.write("project/inner.h", "#define VALUE 3\n");
  CHECK(is_miss(run(3)));
  fs::remove(folder / "project/inner.h");
  CHECK(is_hit(run(2)));
}

TEST_CASE_FIXTURE(Project, "a project and its cache can both move") {
  run(1);
  fs::copy(folder / "project", folder / "moved project", fs::copy_options::recursive);
  fs::rename(folder / "cache", folder / "moved cache");
  CHECK(is_hit(run(1, "moved project", "moved cache")));
  folder.write("moved project/include/inner.h", "#define VALUE 2\n");
  CHECK(is_miss(run(2, "moved project", "moved cache")));
}

TEST_CASE_FIXTURE(Project, "a hundred nested headers cost one compile for each config") {
  for (int i = 0; i < 100; ++i) {
    folder.write("project/include/" + std::to_string(i) + ".h",
                 "#include \"" + std::to_string(i + 1) + ".h\"\n");
  }
  folder.write("project/include/inner.h", "#include \"0.h\"\n");
  folder.write("project/include/100.h", "#define VALUE 4\n");
  CHECK(is_miss(run(4)));
  CHECK(is_hit(run(4)));
}

TEST_CASE_FIXTURE(Project, "damaged entries are misses, and are repaired") {
  run(1);
  for (const auto& entry : fs::recursive_directory_iterator(folder / "cache")) {
    if (entry.path().extension() == ".hone") fs::resize_file(entry.path(), entry.file_size() - 1);
  }
  CHECK(is_miss(run(1)));
  CHECK(is_hit(run(1)));
}

TEST_CASE_FIXTURE(Project, "a cache that cannot be written costs one warning") {
  folder.write("file", "");
  CHECK(is_miss(run(1, "project", "file/cache")));
  CHECK(logged().size() == 1);
}

TEST_CASE_FIXTURE(Project, "off runs the default or a stored record; cached-only refuses a miss") {
  CHECK_ERROR(NotCachedError, run(1, "project", "cache", TuneMode::cached_only), "no tuning record",
              "cached-only");
  const Stats untuned = run(1, "project", "cache", TuneMode::off);
  CHECK(untuned.compiles == 1);
  CHECK(untuned.trials == 0);
  CHECK(run(1).compiles == 1);
  CHECK(is_hit(run(1, "project", "cache", TuneMode::off)));
  CHECK(is_hit(run(1, "project", "cache", TuneMode::cached_only)));
}

TEST_CASE_FIXTURE(Fixture, "what retunes, what recompiles and what does neither") {
  Buffer<float> y(device(), 4096);
  const Buffer<float> x(device(), 4096);
  const auto cost = [&](std::int64_t n, const LoadOptions& options = {}, bool in_place = false) {
    const Engine fresh(settings());
    fresh.load(Source{"test.cu", axpy_source}, "k", options)(
        Tensor(y.data(), {n}, device()), Tensor(in_place ? y.data() : x.data(), {n}, device()), 1, n);
    return std::vector{fresh.stats().compiles, fresh.stats().trials};
  };
  using Cost = std::vector<std::uint64_t>;
  CHECK(cost(1024) == Cost{2, 2});
  CHECK(cost(513) == Cost{0, 0});
  CHECK(cost(1025) == Cost{0, 2});
  CHECK(cost(1024, {}, true) == Cost{0, 2});
  CHECK(cost(1024, {.directives = {"tolerance rtol = 0.1"}}) == Cost{0, 2});
  CHECK(cost(1024, {.defines = {"ANYTHING"}}) == Cost{2, 2});
  CHECK(cost(1024, {.flags = {"--use_fast_math"}}) == Cost{2, 2});
  const LoadOptions keyed{.directives = {"key n > 2000"}};
  CHECK(cost(10, keyed) == Cost{0, 2});
  CHECK(cost(2000, keyed) == Cost{0, 0});
  CHECK(cost(2001, keyed) == Cost{0, 2});
}

}  // namespace
}  // namespace hone::testing
