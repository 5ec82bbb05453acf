// A snapshot on a device: the copies that trials run on, and what those are restored from and
// compared with.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/device.h"
#include "engine/trial/compare.h"
#include "engine/trial/fenced_memory.h"
#include "engine/trial/mapping.h"
#include "engine/trial/rounding.h"
#include "engine/trial/snapshot.h"
#include "engine/trial/surroundings.h"

namespace hone::trial {

/// What a call did wrong.
struct Fault {
  /// As `Outcome::detail`.
  std::string detail;
  /// It wrote to memory that belongs to none of its tensors.
  bool is_overrun = false;
  /// All that is wrong, if rounding may be to blame.
  std::vector<Doubts> doubts;
};

/// All work is ordered in `stream()`. Failures throw DeviceError, or Unavailable for want of memory.
class Copies {
 public:
  /// Only allocates: `reload` comes next. The working copies get `margin` unused bytes on each side, a
  /// multiple of `Layout::alignment`.
  Copies(backend::Device& device, std::shared_ptr<const Snapshot> snapshot, std::size_t margin);

  backend::StreamHandle stream() const { return stream_.get(); }
  const Snapshot& snapshot() const { return *snapshot_; }
  /// What a kernel is given for a tensor.
  void* address_of(std::size_t tensor) const;

  /// Makes anew from the snapshot all that `restore` does not.
  void reload();
  /// Queues the copy that puts the written regions back.
  void restore();
  /// Once restored, fills the guard bands. `check_guards` must follow the run, and puts the plain ones back.
  void surround(Surroundings surroundings);
  /// Once restored, gives the outputs another poison, for `check_outputs`.
  void poison_again();
  /// In place of `restore`, takes the regions in `range` from a host block. `reload` undoes it.
  void load(const std::byte* block, Range range);
  /// Once restored, changes one element.
  void put(std::size_t offset, const void* element, std::size_t bytes);

  std::optional<Fault> check_guards();
  /// Finds a change to the read-only regions, or far outside the copies, and mends it.
  std::optional<Fault> check_read_only();
  /// Finds a change to what lies between the elements of written tensors. It may overwrite those tensors.
  std::optional<Fault> check_gaps();
  /// Compares the written regions with the reference. It may overwrite them too.
  std::optional<Fault> check_against_reference();

  void keep_as_reference();
  /// For each written tensor, how many elements have other bits than the reference's.
  std::vector<std::size_t> count_differences();
  /// Whether the written regions are as `restore` leaves them.
  bool is_unchanged();
  /// After a run from `poison_again`, finds an output whose results depend on its poison. Says in `unwritten`
  /// what both that run and the reference left of one.
  std::optional<Fault> check_outputs(std::string& unwritten);
  /// Copies the written regions to the host.
  void download_written(std::byte* host);
  /// The working copies with `range` up to date, in host memory that the caller may change.
  std::byte* working_on_host(Range range);

  /// Whether a check has found a guard band changed.
  bool was_overrun() const { return overrun_; }

 private:
  const std::byte* reference_on_host();
  bool equals_reference();
  std::optional<Fault> compare_tensors(const std::byte* working);
  Fault stray_write_at(std::size_t offset);
  const std::vector<Band>& bands_of(Surroundings surroundings);

  backend::Device& device_;
  std::shared_ptr<const Snapshot> snapshot_;
  const Layout& layout_;
  std::shared_ptr<CUstream_st> stream_;

  FencedMemory memory_;
  /// The written regions as the reference left them.
  std::byte* reference_ = nullptr;
  /// The snapshot on the device; null if the device reads the snapshot itself.
  std::byte* uploaded_ = nullptr;
  const std::byte* pristine_ = nullptr;
  std::byte* working_ = nullptr;

  /// For each of the surroundings, made on first use.
  std::array<std::vector<Band>, 3> bands_;
  Surroundings surroundings_ = Surroundings::plain;
  std::unique_ptr<Mapping> staged_working_;
  std::unique_ptr<Mapping> staged_reference_;
  /// One for each written tensor, made when a call first differs from the reference.
  std::vector<Comparison> comparisons_;
  bool overrun_ = false;
};

}  // namespace hone::trial
