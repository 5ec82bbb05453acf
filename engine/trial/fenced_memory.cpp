#include "engine/trial/fenced_memory.h"

#include <hone/error.h>

#include <utility>

#include "engine/trial/layout.h"

namespace hone::trial {
namespace {

/// Not 0, which is what a stray write most often holds.
constexpr std::uint8_t unused_byte = 0x5A;

}  // namespace

bool FencedMemory::resize(std::size_t bytes) {
  if (bytes > block_.bytes) {
    release();
    block_ = device_.allocate_fenced(bytes);
    if (!block_.data) return false;
  }
  const std::size_t before = std::exchange(unused_, block_.bytes - bytes);
  if (unused_ > before) device_.fill(block_.data.get(), unused_byte, unused_, stream_);
  return true;
}

bool FencedMemory::check_unused() {
  // Bytes that equal those further on repeat throughout, which no stray write does.
  constexpr std::size_t shift = Layout::alignment / 2;
  auto* first = static_cast<std::byte*>(block_.data.get());
  if (unused_ == 0 || device_.equal(first, first + shift, unused_ - shift, stream_)) return true;
  device_.fill(first, unused_byte, unused_, stream_);
  return false;
}

void FencedMemory::release() noexcept {
  try {
    if (block_.data) device_.synchronize(stream_);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a device that has faulted runs nothing more
  }
  block_ = {};
  unused_ = 0;
}

}  // namespace hone::trial
