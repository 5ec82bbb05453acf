#include "frontend/host_names.h"

#include <algorithm>

namespace hone::frontend {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

bool begins_with_any(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

bool is_host_library(std::string_view header) {
  return begins_with_any(header, {"torch/", "ATen/", "c10/", "pybind11/", "Python.h"});
}

bool is_host_header(std::string_view header) {
  return is_among(header, {"chrono",
                           "ctime",
                           "deque",
                           "exception",
                           "filesystem",
                           "fstream",
                           "future",
                           "iomanip",
                           "iosfwd",
                           "iostream",
                           "list",
                           "map",
                           "memory",
                           "mutex",
                           "ostream",
                           "queue",
                           "random",
                           "set",
                           "sstream",
                           "stdexcept",
                           "string",
                           "thread",
                           "unordered_map",
                           "unordered_set",
                           "vector",
                           "omp.h",
                           "pthread.h",
                           "time.h",
                           "unistd.h",
                           "mpi.h",
                           "nccl.h",
                           "nvrtc.h",
                           "cuda_profiler_api.h",
                           "curand.h",
                           "cufft.h",
                           "cusparse.h",
                           "helper_cuda.h",
                           "helper_functions.h",
                           "thrust/device_vector.h",
                           "thrust/host_vector.h"}) ||
         begins_with_any(header, {"sys/", "cublas", "cudnn", "cusolver", "nvtx3/"});
}

bool is_device_library(std::string_view header) {
  return begins_with_any(
      header, {"cuda/", "cub/", "thrust/", "nv/", "cutlass/", "cute/", "cooperative_groups", "cuda.h",
               "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "mma.h"});
}

bool is_host_word(std::string_view word) {
  return is_among(word, {"<<<", "stderr", "stdout", "fopen", "srand", "throw"}) ||
         begins_with_any(
             word, {"cudaMalloc", "cudaMemcpy", "cudaMemset", "cudaFree", "cudaStream", "cudaEvent",
                    "cudaLaunch", "cudaFunc", "cudaDevice", "cudaGetDevice", "cudaSetDevice", "cudaError_t",
                    "cudaGetLastError", "cudaOccupancy", "TORCH_", "AT_DISPATCH", "PYBIND11_"});
}

bool is_host_name(std::string_view space, std::string_view name) {
  if (space == "std") {
    return is_among(name, {"vector", "string", "cout", "cerr", "ostream", "map", "unordered_map", "mutex",
                           "unique_ptr", "shared_ptr", "runtime_error", "chrono"});
  }
  return is_among(space, {"torch", "at", "c10", "pybind11"}) && cuda_type_for(name).empty();
}

std::string_view cuda_type_for(std::string_view torch_type) {
  return torch_type == "Half"            ? "__half"
         : torch_type == "BFloat16"      ? "__nv_bfloat16"
         : torch_type == "Float8_e4m3fn" ? "__nv_fp8_e4m3"
         : torch_type == "Float8_e5m2"   ? "__nv_fp8_e5m2"
                                         : "";
}

}  // namespace hone::frontend
