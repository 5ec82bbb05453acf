// Tensor maps. Their bytes mean nothing, but each documented limit is checked.
#include "state.h"

using namespace hone::stand_in;

namespace {

unsigned size_of(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8: return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return 8;
    default: return 4;
  }
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  return call("cuTensorMapEncodeTiled", [&] {
    current_context();
    require(state().cc >= 90 && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE, CUDA_ERROR_NOT_SUPPORTED);
    const auto first = reinterpret_cast<CUdeviceptr>(address);
    require(reinterpret_cast<std::uintptr_t>(map) % 64 == 0 && first % 16 == 0 && rank >= 1 && rank <= 5);
    std::size_t bytes = sizes[0] * size_of(type);
    for (cuuint32_t i = 0; i < rank; ++i) {
      require(sizes[i] >= 1 && sizes[i] <= 1ULL << 32 && box[i] >= 1 && box[i] <= 256 && steps[i] == 1);
      if (i == 0) continue;
      require(strides[i - 1] % 16 == 0 && strides[i - 1] < 1ULL << 40);
      bytes += (sizes[i] - 1) * strides[i - 1];
    }
    const unsigned row = box[0] * size_of(type);
    require(row % 16 == 0 && (swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row <= 16U << swizzle));
    // The real driver leaves this to the GPU to find.
    device_memory(first, bytes);
    *map = {};
  });
}
