// Runs OpenCL kernels on PoCL's CPU device. Every failure throws.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <hone/device.h>

#include <memory>
#include <string>
#include <vector>

namespace hone::bench {

/// A kernel of barriers.cl, bound to its arguments: an output that starts as zeros, an input and a size.
class PoclLaunch {
 public:
  template <class Input>
  PoclLaunch(const std::string& name, Dim3 grid, Dim3 block, std::size_t output_bytes,
             const std::vector<Input>& input, int n)
      : PoclLaunch(name, grid, block, output_bytes, input.data(), input.size() * sizeof(Input), n) {}

  /// Returns when the kernel has ended.
  void operator()() const;

  template <class Output>
  std::vector<Output> output() const {
    std::vector<Output> values(output_bytes_ / sizeof(Output));
    read(values.data());
    return values;
  }

 private:
  PoclLaunch(const std::string& name, Dim3 grid, Dim3 block, std::size_t output_bytes, const void* input,
             std::size_t input_bytes, int n);
  void read(void* values) const;

  std::shared_ptr<std::remove_pointer_t<cl_kernel>> kernel_;
  std::shared_ptr<std::remove_pointer_t<cl_mem>> output_, input_;
  std::size_t output_bytes_;
  std::size_t global_size_[2];
  std::size_t local_size_[2];
};

/// "PoCL 3.1", say.
std::string pocl_name();

}  // namespace hone::bench
