// Calls the CUDA driver as an application would, without linking to it.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace hone::testing {

inline void* driver_symbol(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  return symbol;
}

inline void check_driver(CUresult result, const char* name) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(std::string(name) + " failed with " + std::to_string(result));
}

}  // namespace hone::testing

// cuda.h renames functions to their current versions by macros, which must expand before `#`.
#define DRIVER_NAME(function) #function
#define DRIVER_FUNCTION(function) \
  reinterpret_cast<decltype(&(function))>(::hone::testing::driver_symbol(DRIVER_NAME(function)))
/// DRIVER(cuInit, 0): throws if the call fails.
#define DRIVER(function, ...) ::hone::testing::check_driver(DRIVER_FUNCTION(function)(__VA_ARGS__), #function)
