// Loading and launching. Libraries and kernels belong to no context: the driver loads them into each
// context that launches them.
#pragma once

#include <memory>
#include <string>

#include "backends/cuda/context.h"
#include "backends/device.h"

namespace hone::backend::cuda {

/// A cubin, or PTX, in the driver's hands. Make and use it inside a Scope.
class Library {
 public:
  Library(const Gpu& gpu, const std::string& code);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  /// Loaded into the current context.
  CUkernel kernel(const char* name) const;
  /// The current context's instance of a `__device__` variable.
  CUdeviceptr variable(const char* name) const;

 private:
  const Driver& api_;
  CUlibrary handle_ = nullptr;
};

void launch(const Gpu& gpu, CUkernel kernel, const Geometry& geometry, void** parameters, CUstream stream);

/// Call it inside a Scope.
std::unique_ptr<Function> make_function(const Gpu& gpu, const DeviceInfo& info,
                                        std::shared_ptr<const Library> library, const std::string& symbol);

}  // namespace hone::backend::cuda
