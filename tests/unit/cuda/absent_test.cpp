// A build without CUDA.
#include "support.h"

using namespace hone::testing;

TEST_CASE("there are no GPUs, and asking for one gives the remedy") {
  const int host = 0;
  CHECK(cuda::device_count() == 0);
  CHECK(!cuda::device_of(&host));
  CHECK(cuda::describe_compiler().build == "");
  CHECK_ERROR(hone::DeviceError, cuda::open_device(0), "-DHONE_CUDA=ON");
  CHECK_ERROR(hone::DeviceError, cuda::open_compiler(), "-DHONE_CUDA=ON");
}
