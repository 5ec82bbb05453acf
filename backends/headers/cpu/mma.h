// Tensor cores. No function here has a definition: a kernel that reaches one is refused.
#pragma once

#include "cuda_bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

template <class Element>
struct __storage {
  using type = Element;
};
template <>
struct __storage<precision::tf32> {
  using type = float;
};
template <>
struct __storage<experimental::precision::u4> {
  using type = unsigned;
};
template <>
struct __storage<experimental::precision::s4> {
  using type = int;
};
template <>
struct __storage<experimental::precision::b1> {
  using type = unsigned;
};

template <class Use, int Rows, int Columns, int Depth, class Element, class Layout = void>
struct fragment {
  using element_type = Element;
  using storage_element_type = typename __storage<Element>::type;
  enum {
    num_elements =
        (__is_same(Use, matrix_b) ? Depth : Rows) * (__is_same(Use, matrix_a) ? Depth : Columns) / 32,
    num_storage_elements = num_elements
  };
  storage_element_type x[num_elements];
};

template <class... Arguments>
__attribute__((nomerge)) void fill_fragment(const Arguments&...);
template <class... Arguments>
__attribute__((nomerge)) void load_matrix_sync(const Arguments&...);
template <class... Arguments>
__attribute__((nomerge)) void store_matrix_sync(const Arguments&...);
template <class... Arguments>
__attribute__((nomerge)) void mma_sync(const Arguments&...);
template <class... Arguments>
__attribute__((nomerge)) void bmma_sync(const Arguments&...);
__attribute__((nomerge)) float __float_to_tf32(float x);

}  // namespace nvcuda::wmma
