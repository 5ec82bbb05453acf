// The state that every trial starts from: the caller's tensors at one point in their stream.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "backends/device.h"
#include "cache/io/descriptor.h"
#include "engine/trial/call.h"
#include "engine/trial/layout.h"
#include "engine/trial/mapping.h"
#include "engine/trial/seeding.h"

namespace hone::trial {

/// One block of host memory in a sealed file, which other processes can map. It never changes.
class Snapshot {
 public:
  /// Downloads the tensors in stream order, then poisons the outputs.
  ///
  /// Throws Unavailable, before it allocates, if this and a runner's copies together would take more
  /// than `memory_limit` bytes on the host or on the device. With 0, their free memory decides.
  /// Throws DeviceError if a download fails.
  static std::shared_ptr<Snapshot> take(backend::Device& device, std::vector<TensorSpec> tensors,
                                        backend::StreamHandle stream, std::size_t memory_limit);

  /// A copy in which these tensors are seeded. Throws Unavailable.
  std::shared_ptr<Snapshot> seeded(const std::vector<Placed>& tensors, Seeding seeding) const;

  /// Maps the `file()` of a snapshot that has this layout. Throws Unavailable.
  Snapshot(Layout layout, cache::Descriptor file, Mapping::Pages pages);

  const Layout& layout() const { return layout_; }
  /// `layout().size` bytes.
  const std::byte* data() const { return mapping_.data(); }
  int file() const { return file_.get(); }

 private:
  Layout layout_;
  cache::Descriptor file_;
  Mapping mapping_;
};

/// Whether the device's memory is the host's. Then a runner needs no staging, and restores its
/// copies straight from the snapshot.
inline bool uses_host_memory(const backend::Device& device) { return device.info().cc == 0; }

}  // namespace hone::trial
