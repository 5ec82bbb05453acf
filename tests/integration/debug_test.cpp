// What `Settings::debug` does to binaries and records. tests/debug runs gdb and perf.
#include <unistd.h>

#include "integration/fixture.h"

namespace hone::testing {
namespace {

TEST_CASE_FIXTURE(Fixture, "debug code has binaries of its own, and reads records but writes none") {
  Settings debugging = settings();
  debugging.debug = true;
  const Source source{"test.cu", axpy_source};
  Buffer<float> y = filled(100, 1.0F);

  const Engine first(debugging);
  first.load(source, "k").with(TuneMode::on)(y, y, 1, 100);
  CHECK_RESULT(y.to_vector()[99] == 2);
  CHECK(first.stats().trials == 0);

  const Plan tuned = engine.load(source, "k").prepare(y, y, 1, 100);
  CHECK(engine.stats().trials == 2);
  CHECK(engine.stats().compiles == 2);

  const Engine second(debugging);
  const Plan debugged = second.load(source, "k").prepare(y, y, 1, 100);
  CHECK(debugged.config() == tuned.config());
  CHECK(debugged.trials().size() == 2);
  CHECK(second.stats().trials == 0);
  std::filesystem::remove("/tmp/perf-" + std::to_string(getpid()) + ".map");
}

}  // namespace
}  // namespace hone::testing
