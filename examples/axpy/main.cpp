// The smallest hone program. The first run compiles and tunes; later ones only launch.
#include <hone/hone.h>

#include <iostream>
#include <vector>

int main() try {
  const hone::Device device = hone::cuda_device_count() > 0 ? hone::Device::cuda() : hone::Device::cpu();
  const std::size_t n = 1'000'000;
  hone::Buffer y(device, std::vector(n, 1.0F));
  const hone::Buffer x(device, std::vector(n, 3.0F));

  const hone::Engine engine;
  const hone::Kernel axpy = engine.load(EXAMPLES_FOLDER "/axpy/axpy.cu", "axpy");
  axpy(y, x, 2.0F, n);

  const float last = y.to_vector().back();
  std::cout << "2 * 3 + 1 = " << last << " on " << to_string(device) << " with "
            << axpy.prepare(y, x, 2.0F, n).config() << ", after " << engine.stats().compiles << " compiles\n";
  return last == 7.0F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
