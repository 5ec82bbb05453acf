#include <thread>

#include "bench/bench.h"
#include "bench/launch/launch.h"

namespace hone::bench {

void report_cpu_bandwidth() {
  fmt::print("Tuned axpy on the CPU (goal: a ratio of at least 0.9)\n");
  const Kernel axpy = load_axpy(Engine());
  for (const int exponent : {20, 24, 26}) {
    const std::ptrdiff_t n = std::ptrdiff_t{1} << exponent;
    Buffer y(Device::cpu(), std::vector(static_cast<std::size_t>(n), 1.0F));
    const Buffer x(Device::cpu(), std::vector(static_cast<std::size_t>(n), 0.5F));
    const Config config = axpy.prepare(y, x, 0.25F, n).config();
    const auto bandwidth = [&](const auto& run) {
      // The other runtime's threads spin for a while before they sleep.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      std::vector<double> times(static_cast<std::size_t>(std::max<std::ptrdiff_t>(7, (1 << 28) / n)));
      for (double& time : times) time = seconds_of(run);
      return 12e-9 * static_cast<double>(n) / median(times);
    };
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < 7; ++round) {
      ours.push_back(bandwidth([&] { axpy(y, x, 0.25F, n); }));
      theirs.push_back(bandwidth([&] { plain_axpy(y.data(), x.data(), 0.25F, n); }));
    }
    report(fmt::format("2^{} floats, {}", exponent, to_string(config)), median(ours), "g++ with OpenMP",
           median(theirs), "GB/s");
  }
}

}  // namespace hone::bench
