#include <hone/hone.h>

#include <iostream>

#include "kernels.h"

int main() {
  const hone::Device device = hone::cuda_device_count() > 0 ? hone::Device::cuda() : hone::Device::cpu();
  const hone::Engine engine;
  hone::Buffer x(device, std::vector<double>{1, 2, 3});
  engine.load(kernels("kernels/scale.cu"), "scale")(x, 2.0F, 3);
  for (const double value : x.to_vector()) std::cout << value << ' ';
  std::cout << "after " << engine.stats().trials << " trials\n";
}
