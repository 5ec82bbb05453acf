// A snapshot on a device: the copies that trials run on, and what those are restored from and
// compared with.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/device.h"
#include "engine/trial/compare.h"
#include "engine/trial/mapping.h"
#include "engine/trial/snapshot.h"

namespace hone::trial {

/// All work is ordered in `stream()`. Failures throw DeviceError, or Unavailable for want of memory.
class Copies {
 public:
  /// What a call did wrong; none if nothing.
  using Fault = std::optional<std::string>;

  /// Only allocates: `reload` comes next.
  Copies(backend::Device& device, std::shared_ptr<const Snapshot> snapshot);

  backend::StreamHandle stream() const { return stream_.get(); }
  const Snapshot& snapshot() const { return *snapshot_; }
  /// What a kernel is given for a tensor.
  void* address_of(std::size_t tensor) const;

  /// Makes anew from the snapshot all that `restore` does not.
  void reload();
  /// Queues the copy that puts the written regions back.
  void restore();

  /// Finds a change to the read-only regions, and mends it.
  Fault check_read_only();
  /// Finds a change to any read-only tensor or guard band. It may overwrite the written tensors.
  Fault check_off_limits();
  /// Copies the written regions to the host.
  void download_written(std::byte* host);
  /// Keeps the written regions as the reference, unless the call changed what is off limits.
  Fault keep_as_reference();
  /// Compares all that a call could have changed with the reference.
  Fault check_against_reference();

  /// Whether a check has found a guard band changed.
  bool was_overrun() const { return overrun_; }

 private:
  /// The working copies with `range` up to date, in host memory that the caller may change.
  std::byte* working_on_host(Range range);
  const std::byte* reference_on_host();
  Fault check_guards_of_written_regions();
  Fault check_inputs_in_written_regions();
  Fault check_that_it_wrote();
  Fault check_written_regions();
  std::string stray_write_at(std::size_t offset);

  backend::Device& device_;
  std::shared_ptr<const Snapshot> snapshot_;
  const Layout& layout_;
  std::shared_ptr<CUstream_st> stream_;

  std::unique_ptr<void, std::function<void(void*)>> memory_;
  /// The written regions as the reference left them.
  std::byte* reference_ = nullptr;
  /// The snapshot on the device; null if the device reads the snapshot itself.
  std::byte* uploaded_ = nullptr;
  const std::byte* pristine_ = nullptr;
  std::byte* working_ = nullptr;

  std::unique_ptr<Mapping> staged_working_;
  std::unique_ptr<Mapping> staged_reference_;
  /// One for each written tensor, made when a call first differs from the reference.
  std::vector<Comparison> comparisons_;
  bool overrun_ = false;
};

}  // namespace hone::trial
