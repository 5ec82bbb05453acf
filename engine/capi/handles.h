// What the opaque handles hold.
#pragma once

#include <hone/buffer.h>
#include <hone/c.h>
#include <hone/engine.h>

struct hone_engine {
  hone::Engine engine;
};

struct hone_kernel {
  hone::Kernel kernel;
  std::vector<std::string> parameters = kernel.parameters();
};

struct hone_buffer {
  /// Ready for a launch.
  hone::detail::ArgumentData argument;
  hone_tensor tensor;
  hone::detail::Memory memory;
};
