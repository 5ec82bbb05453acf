// The range of addresses in which NVRTC keeps what it has parsed, while it makes or uses a precompiled
// header.
//
// NVRTC maps its files over that range in pieces of 64 KiB, writes to most of their pages, and drops them all
// after each compile. The faults would take a third of the time. Here each piece is read instead, into pages
// that stay. Huge pages gain as much, but are far slower after a pause in a virtual machine that hands free
// ones back.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace hone::backend::cuda {

constexpr std::size_t pch_heap_bytes = std::size_t{512} << 20;

/// Does what mmap does. The heap is the last anonymous mapping of `pch_heap_bytes` that this thread made
/// here.
void* map_for_nvrtc(void* address, std::size_t size, int protection, int flags, int descriptor, off_t offset);

}  // namespace hone::backend::cuda
