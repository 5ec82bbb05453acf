#include "frontend/source/libraries.h"

#include "frontend/source/words.h"

namespace hone::frontend {

bool is_host_library(std::string_view header) {
  return begins_with_any(header, {"torch/", "ATen/", "c10/", "pybind11/", "Python.h"});
}

bool is_host_header(std::string_view header) {
  static const WordList names(
      "chrono ctime deque exception filesystem fstream future iomanip iosfwd iostream list map memory mutex "
      "ostream queue random set sstream stdexcept string thread unordered_map unordered_set vector omp.h "
      "pthread.h time.h unistd.h mpi.h nccl.h nvrtc.h cuda_profiler_api.h curand.h cufft.h cusparse.h "
      "helper_cuda.h helper_functions.h thrust/device_vector.h thrust/host_vector.h");
  return names.has(header) || begins_with_any(header, {"sys/", "cublas", "cudnn", "cusolver", "nvtx3/"});
}

bool is_system_header(std::string_view header) {
  static const WordList names(
      "assert.h alloca.h builtin_types.h byteswap.h complex.h ctype.h cuComplex.h cxxabi.h "
      "device_functions.h device_launch_parameters.h dirent.h dlfcn.h driver_types.h endian.h errno.h "
      "execinfo.h fcntl.h fenv.h float.h getopt.h glob.h immintrin.h inttypes.h libgen.h limits.h locale.h "
      "malloc.h math.h math_constants.h memory.h netdb.h nvml.h sched.h setjmp.h signal.h stdarg.h stdbool.h "
      "stddef.h stdint.h stdio.h stdlib.h string.h strings.h vector_functions.h vector_types.h wchar.h");
  return header.find('.') == std::string_view::npos || names.has(header) || is_device_library(header) ||
         begins_with_any(header, {"hone/", "arpa/", "linux/", "netinet/", "cuda_", "curand_", "nvToolsExt"});
}

bool is_device_library(std::string_view header) {
  return begins_with_any(
      header, {"cuda/", "cub/", "thrust/", "nv/", "cutlass/", "cute/", "cooperative_groups", "cuda.h",
               "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "mma.h"});
}

bool is_device_namespace(std::string_view name) {
  static const WordList names("cooperative_groups cub cuda cute cutlass hone nv nvcuda thrust");
  return names.has(name);
}

bool is_reserved_macro(std::string_view name) {
  return begins_with_any(
      name, {"_", "CUDA_", "CUDART_", "CU_", "CUB_", "CCCL", "NV_", "THRUST_", "HONE_", "CUTLASS_", "CUTE_"});
}

bool is_host_class(std::string_view space, std::string_view name) {
  // The classes of hone's own <array>, <type_traits> and <utility> that a kernel may get without naming them.
  static const WordList for_kernels(
      "array bool_constant false_type index_sequence initializer_list integer_sequence integral_constant "
      "pair true_type");
  static const WordList of_pytorch("at c10 pybind11 torch");
  const bool is_trait = begins_with_any(
      name, {"is_", "add_", "remove_", "make_", "tuple_", "conjunction", "disjunction", "negation",
             "conditional", "enable_if", "numeric_limits", "common_type", "type_identity"});
  if (space == "std")
    return !is_trait && !for_kernels.has(name) && !name.ends_with("_t") && !name.ends_with("_v");
  return of_pytorch.has(space) && cuda_type_for(name).empty();
}

std::string_view cuda_type_for(std::string_view torch_type) {
  return torch_type == "Half"            ? "__half"
         : torch_type == "BFloat16"      ? "__nv_bfloat16"
         : torch_type == "Float8_e4m3fn" ? "__nv_fp8_e4m3"
         : torch_type == "Float8_e5m2"   ? "__nv_fp8_e5m2"
                                         : "";
}

}  // namespace hone::frontend
