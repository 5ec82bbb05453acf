#include "engine/trial/snapshot.h"

#include <fmt/format.h>

#include "engine/trial/host.h"
#include "engine/trial/seeding.h"

namespace hone::trial {
namespace {

void require_room(std::size_t needed, std::size_t room, std::string_view where) {
  if (needed <= room) return;
  constexpr double mebibyte = 1 << 20;
  throw Unavailable(
      fmt::format("copies of the tensors need {:.1f} MiB of {} memory, and only {:.1f} MiB can be spared",
                  static_cast<double>(needed) / mebibyte, where, static_cast<double>(room) / mebibyte));
}

/// Counts what Copies allocates as well.
void require_memory(backend::Device& device, const Layout& layout, std::size_t limit) {
  // The rest is left for the application's other threads, and for the workers themselves.
  const auto share_of = [](std::size_t free) { return free / 5 * 4; };
  const std::size_t host_room = limit != 0 ? limit : share_of(available_host_memory());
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

void fill(std::byte* block, const Layout& layout, backend::Device& device, backend::StreamHandle stream,
          bool seed_zeros) {
  const std::vector<bool> poisoned = tensors_to_poison(layout);
  for (const Region& region : layout.regions) {
    const std::size_t first = region.tensors.front();
    const bool is_all_poison =
        region.tensors.size() == 1 && poisoned[first] && layout.tensors[first].elements.is_dense();
    if (is_all_poison || region.range.size() == 0) continue;
    device.download(block + region.range.begin, reinterpret_cast<const void*>(region.address),
                    region.range.size(), stream);
  }
  seed(layout, poisoned, seed_zeros, block);
}

}  // namespace

std::shared_ptr<Snapshot> Snapshot::take(backend::Device& device, std::vector<TensorSpec> tensors,
                                         backend::StreamHandle stream, std::size_t memory_limit,
                                         bool seed_zeros) {
  Layout layout(std::move(tensors));
  require_memory(device, layout, memory_limit);
  cache::Descriptor file = create_shared_file("hone-snapshot", layout.size);
  fill(Mapping(file.get(), layout.size, Mapping::Access::write, Mapping::Pages::at_once).data(), layout,
       device, stream, seed_zeros);
  seal(file);
  // Most often only a worker reads it.
  return std::make_shared<Snapshot>(std::move(layout), std::move(file), Mapping::Pages::on_demand);
}

Snapshot::Snapshot(Layout layout, cache::Descriptor file, Mapping::Pages pages)
    : layout_(std::move(layout)),
      file_(std::move(file)),
      mapping_(file_.get(), layout_.size, Mapping::Access::read, pages) {}

}  // namespace hone::trial
