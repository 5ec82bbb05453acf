// Scratch memory. A launch has ended when its call returns, so each thread can reuse what it last gave back.
#pragma once

#include <cstddef>

namespace hone::backend::cpu {

/// Aligned to 256 bytes; null if it cannot be had. A thread keeps as many pieces as it has held at once,
/// until it ends.
void* take_scratch(std::size_t bytes);
void give_back_scratch(void* memory) noexcept;

}  // namespace hone::backend::cpu
