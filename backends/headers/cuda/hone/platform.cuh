// What the prelude adds on a GPU, where NVRTC itself declares all of CUDA C++.
#pragma once

#define HONE_CUDA 1

namespace hone {
namespace detail {

/// NVRTC tells the mangled name of a variable, and this one's spells `Type`.
template <class Type>
__constant__ char spelling = 0;

}  // namespace detail
}  // namespace hone
