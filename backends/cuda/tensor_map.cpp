#include "backends/cuda/tensor_map.h"

namespace hone::backend::cuda {
namespace {

/// Copies depend only on the size; reductions also on the type.
CUtensorMapDataType type_of(const TensorMapLayout& layout) {
  switch (layout.dtype) {
    case DType::i32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case DType::i64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case DType::f16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case DType::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case DType::f32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case DType::f64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default: break;
  }
  switch (layout.item_size) {
    case 1: return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    case 2: return CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case 4: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    default: return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

CUtensorMapSwizzle swizzle_of(const TensorMapLayout& layout) {
  switch (layout.swizzle) {
    case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
    default: return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

}  // namespace

void encode(const Driver& api, TensorMap& map, void* address, const TensorMapLayout& layout) {
  static_assert(sizeof(TensorMap) == sizeof(CUtensorMap) && alignof(TensorMap) >= alignof(CUtensorMap));
  constexpr std::array<cuuint32_t, TensorMapLayout::max_rank> every_element{1, 1, 1, 1, 1};
  api.encode_tensor_map(reinterpret_cast<CUtensorMap*>(&map), type_of(layout), layout.rank, address,
                        layout.sizes.data(), &layout.strides[1], layout.box.data(), every_element.data(),
                        CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(layout), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace hone::backend::cuda
