#include "fixture.h"

namespace hone::testing {
namespace {

TEST_CASE_FIXTURE(Fixture,
                  "a profile has the bytes that a launch moves, and leaves the caller's memory alone") {
  const Kernel kernel = load_single("__global__ void k(float* y, const float* x) { y[0] += x[1]; }");
  Buffer<float> y = filled(256, 1.0F);
  Buffer<float> x = counting<float>(1024);
  const Profile profile = kernel.profile(y, x);
  CHECK(profile.time_us > 0);
  CHECK(profile.copy_us.value_or(0) > 0);
  const Traffic traffic = profile.traffic.value_or(Traffic());
  CHECK(traffic.read == 4 * (256 + 1024));
  CHECK(traffic.written == 4 * 256);
  CHECK(y.to_vector()[0] == 1);
  CHECK(kernel.profile(x, x).traffic.value_or(Traffic()).bytes() == 2 * 4 * 1024);
  if (device().is_cuda()) {
    const Profile unsized = kernel.profile(y.data(), x.data());
    CHECK(!unsized.traffic);
    CHECK(!unsized.copy_us);
  }
}

}  // namespace
}  // namespace hone::testing
