#include "integration/fixture.h"
#include "support/process_table.h"
#include "support/processes.h"

namespace hone::testing {
namespace {

/// The child of a fork cannot use CUDA, so the application is this test in a new program, with this set.
constexpr const char* application_folder = "HONE_TEST_APPLICATION_FOLDER";

/// Makes the file `tried` once the default has been timed. The next config never ends.
void tune_for_ever(const std::filesystem::path& folder) {
  Settings settings;
  settings.cache_dir = folder / "cache";
  settings.on_progress = [&](const Progress& progress) {
    if (progress.done == 1) std::ofstream(folder / "tried") << "";
  };
  const Source source{"test.cu", one_thread + R"(
    #pragma hone tune HANGS = false, true
    template <bool HANGS> __global__ void k(int* x) { while (HANGS && *(volatile int*)x >= 0) {} })"};
  Buffer<int> x(device(), 1);
  Engine(settings).load(source, "k")(x);
}

TEST_CASE("a worker that hangs on the GPU ends with its killed parent" * doctest::skip(!kernels_run())) {
  if (const char* given = std::getenv(application_folder)) return tune_for_ever(given);
  const TemporaryFolder folder;
  // Orphans come to this process, so that it can tell when they end.
  REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  Child application([&] {
    setenv(application_folder, folder.path().c_str(), 1);
    // The temporary folders of a killed program stay, so they go inside this one.
    setenv("TMPDIR", folder.path().c_str(), 1);
    return execl("/proc/self/exe", "test-gpu", "--no-intro", "--test-case=a worker that hangs*", nullptr);
  });
  REQUIRE(eventually([&] { return std::filesystem::exists(folder / "tried"); }));
  // Nothing outside the worker shows when its kernel has begun.
  std::this_thread::sleep_for(std::chrono::seconds(1));
  const std::vector<pid_t> workers = children_of(application.id());
  application.signal(SIGKILL);
  CHECK(application.wait() == -1);
  CHECK(workers.size() >= 2);
  for (const pid_t worker : workers)
    CHECK(eventually([&] { return waitpid(worker, nullptr, WNOHANG) == worker; }));
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace
}  // namespace hone::testing
