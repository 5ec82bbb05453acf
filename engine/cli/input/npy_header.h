// The header of a .npy file is a Python dictionary with exactly three keys, in any order:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
//
// `descr` is a byte order (< little, > big, | or = native), a kind and a size in bytes.
#pragma once

#include "engine/cli/input/array.h"

namespace hone::cli {

struct NpyHeader {
  DType dtype;
  bool big_endian;
  bool fortran_order;
  Shape shape;
};

/// `stated` is the dtype that the user gave, if any; a dtype that NumPy lacks needs it. Throws Error.
NpyHeader parse_npy_header(std::string_view text, std::optional<DType> stated);

/// The dictionary for a row-major, little-endian array.
std::string print_npy_header(DType dtype, const Shape& shape);

}  // namespace hone::cli
