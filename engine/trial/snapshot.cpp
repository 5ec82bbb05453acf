#include "engine/trial/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/control_groups.h"
#include "engine/trial/surroundings.h"

namespace hone::trial {
namespace {

void require_room(std::size_t needed, std::size_t room, std::string_view where) {
  if (needed <= room) return;
  constexpr double mebibyte = 1 << 20;
  throw Unavailable(
      fmt::format("copies of the tensors need {:.1f} MiB of {} memory, and only {:.1f} MiB can be spared",
                  static_cast<double>(needed) / mebibyte, where, static_cast<double>(room) / mebibyte));
}

/// The rest is left for the application's other threads, and for the workers themselves.
std::size_t share_of(std::size_t free) { return free / 5 * 4; }

/// Counts what Copies allocates as well.
void require_memory(backend::Device& device, const Layout& layout, std::size_t limit) {
  const std::size_t host_room = limit != 0 ? limit : share_of(backend::available_host_memory());
  // The snapshot, the working copies and the reference.
  const std::size_t copies = 2 * layout.size + layout.written_size;
  if (uses_host_memory(device)) {
    require_room(copies, host_room, "host");
  } else {
    require_room(copies, limit != 0 ? limit : share_of(device.free_memory()), "device");
    // The snapshot, and both sides of a comparison.
    require_room(layout.size + 2 * layout.written_size, host_room, "host");
  }
}

void seal(const cache::Descriptor& file) {
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
  // Refused if a child forked meanwhile still has the writable mapping, which it will never use.
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL);
}

/// A snapshot of what `fill(layout, block)` writes.
std::shared_ptr<Snapshot> make(Layout layout, const auto& fill) {
  cache::Descriptor file = create_shared_file("hone-snapshot", layout.size);
  fill(layout, Mapping(file.get(), layout.size, Mapping::Access::write, Mapping::Pages::at_once).data());
  seal(file);
  // Most often only a worker reads it.
  return std::make_shared<Snapshot>(std::move(layout), std::move(file), Mapping::Pages::on_demand);
}

}  // namespace

std::shared_ptr<Snapshot> Snapshot::take(backend::Device& device, std::vector<TensorSpec> tensors,
                                         backend::StreamHandle stream, std::size_t memory_limit) {
  Layout planned(std::move(tensors));
  require_memory(device, planned, memory_limit);
  return make(std::move(planned), [&](const Layout& layout, std::byte* block) {
    for (const Region& region : layout.regions) {
      const Placed& first = layout.tensors[region.tensors.front()];
      const bool is_all_poison = region.tensors.size() == 1 && first.spec.output && first.elements.is_dense();
      if (is_all_poison || region.range.size() == 0) continue;
      device.download(block + region.range.begin, reinterpret_cast<const void*>(region.address),
                      region.range.size(), stream);
    }
    for (const Band& band : guard_bands(layout, Surroundings::plain))
      std::ranges::copy(band.bytes, block + band.offset);
    poison_outputs(layout, block);
  });
}

std::shared_ptr<Snapshot> Snapshot::seeded(const std::vector<Placed>& tensors, Seeding seeding) const {
  require_room(layout_.size, share_of(backend::available_host_memory()), "host");
  return make(layout_, [&](const Layout& layout, std::byte* block) {
    std::copy_n(data(), layout.size, block);
    for (const Placed& tensor : tensors) {
      // Extremes in two tensors at once could cancel.
      const bool is_beside = moves_extremes(seeding) && &tensor != tensors.data();
      seed(tensor, is_beside ? Seeding::no_extremes : seeding, data(), block);
    }
  });
}

Snapshot::Snapshot(Layout layout, cache::Descriptor file, Mapping::Pages pages)
    : layout_(std::move(layout)),
      file_(std::move(file)),
      mapping_(file_.get(), layout_.size, Mapping::Access::read, pages) {}

}  // namespace hone::trial
