#include "backends/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace hone::backend {
namespace {

std::uint64_t blocks_of(const Geometry& geometry) {
  return std::uint64_t{geometry.grid[0]} * geometry.grid[1] * geometry.grid[2];
}

std::string spell(const std::array<std::uint32_t, 3>& extents) {
  return fmt::format("({})", fmt::join(extents, ", "));
}

}  // namespace

Misfit fit(const Function& function, Geometry& geometry) {
  if (!holds_block(function, geometry))
    return geometry.threads() > function.max_threads ? Misfit::threads : Misfit::shared;
  if (function.required_cluster) {
    if (geometry.has_clusters() && geometry.cluster != *function.required_cluster)
      return Misfit::other_cluster;
    geometry.cluster = *function.required_cluster;
  }
  if (!geometry.has_clusters() && !geometry.is_cooperative) return Misfit::none;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (geometry.grid[axis] % geometry.cluster[axis] != 0) return Misfit::remainder;
  }
  const std::uint32_t resident = function.resident_blocks(geometry);
  if (resident == 0 && geometry.has_clusters()) return Misfit::cluster;
  return geometry.is_cooperative && blocks_of(geometry) > resident ? Misfit::cooperative : Misfit::none;
}

std::string describe(Misfit misfit, const Function& function, const Geometry& geometry) {
  const std::string each = fmt::format("{} threads and {} bytes of dynamic shared memory each",
                                       geometry.threads(), geometry.shared);
  switch (misfit) {
    case Misfit::none: break;
    case Misfit::threads:
      return fmt::format("a block has {} threads, and the kernel's registers or launch bounds allow {}",
                         geometry.threads(), function.max_threads);
    case Misfit::shared:
      return fmt::format(
          "a block asks for {} bytes of dynamic shared memory, and its static shared memory leaves {}",
          geometry.shared, function.max_dynamic_shared);
    case Misfit::other_cluster:
      return fmt::format("the cluster is {}, but the kernel's __cluster_dims__ are {}",
                         spell(geometry.cluster),
                         spell(function.required_cluster.value_or(geometry.cluster)));
    case Misfit::remainder:
      return fmt::format("the cluster {} does not divide the grid {}", spell(geometry.cluster),
                         spell(geometry.grid));
    case Misfit::cluster:
      return fmt::format("the device cannot hold a cluster of {} blocks, with {}", geometry.cluster_blocks(),
                         each);
    case Misfit::cooperative:
      return fmt::format("the cooperative grid has {} blocks, and the device holds {} at once, with {}; {}",
                         blocks_of(geometry), function.resident_blocks(geometry), each,
                         geometry.has_clusters() ? "whole clusters may leave some processors unused"
                                                 : "'grid occupancy * device.processors' fits");
  }
  return {};
}

}  // namespace hone::backend
