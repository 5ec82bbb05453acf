#include "integration/fixture.h"

#include <cstdio>

namespace hone::testing {

std::string device_under_test() {
  const char* name = std::getenv("HONE_TEST_DEVICE");
  std::string chosen = name != nullptr ? name : "cpu";
  // Asked once, since the child of a fork sees none.
  static const bool lacks_gpu = chosen == "cuda" && cuda_device_count() == 0;
  if (lacks_gpu) {
    std::puts("skipped: there is no GPU");
    std::exit(77);
  }
  return chosen;
}

Fixture::Fixture() : engine(settings()) { device_under_test(); }

Settings Fixture::settings() {
  Settings result;
  result.cache_dir = folder / "cache";
  result.on_log = [this](LogLevel, std::string_view message) {
    const std::lock_guard lock(log_mutex);
    log.emplace_back(message);
  };
  return result;
}

std::size_t Fixture::cache_files() const {
  std::size_t count = 0;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "cache", missing)) {
    count += entry.path().extension() == ".hone" ? 1 : 0;
  }
  return count;
}

std::vector<std::string> Fixture::logged() {
  const std::lock_guard lock(log_mutex);
  return log;
}

const std::string axpy_source = R"(
#pragma hone tune BLOCK = 64, 128
#pragma hone block BLOCK
#pragma hone grid ceil_div(n, BLOCK)
template <int BLOCK, class T, class Index>
__global__ void k(T* y, const T* x, float a, Index n) {
  const Index i = Index(blockIdx.x) * BLOCK + Index(threadIdx.x);
  if (i < n) y[i] = T(a * float(x[i]) + float(y[i]));
})";

}  // namespace hone::testing
