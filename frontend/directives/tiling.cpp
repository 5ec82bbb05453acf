#include "frontend/directives/tiling.h"

#include <algorithm>

#include "frontend/expressions/builder.h"
#include "frontend/expressions/parser.h"

namespace hone::frontend {
namespace {

/// <hone/tile/team.cuh> has the same two.
constexpr int loader_threads = 128, max_specialized_loops = 8;
/// The width of a panel of `hone::SharedTile`.
constexpr int panel_bytes = 128;

Expression block_of(const Builder& make) {
  Expression has_loaders = make.value(false);
  for (int loop = 0; loop < max_specialized_loops; ++loop) {
    has_loaders =
        make.apply(Op::logical_or, {has_loaders, make.is(make.item("range_warp_specializes", loop), 1)});
  }
  return make.apply(Op::add, {make.product({make.value(32), make.name("num_warps")}),
                              make.product({make.value(loader_threads), make.on_hopper(has_loaders)})});
}

/// The tiles along the axis that is `place` in `loop_orders[0]`.
Expression count_in_order(const Builder& make, const std::vector<Expression>& counts, int place) {
  const Expression axis =
      make.apply(Op::element, {make.item("loop_orders", 0), make.value(place), make.value(place)});
  Expression count = counts[0];
  for (std::size_t i = 1; i < counts.size(); ++i) count = make.choose(make.is(axis, i), counts[i], count);
  return count;
}

}  // namespace

// <hone/tile/schedule.cuh> expects this grid.
TileLaunch launch_of_tiles(const Directive& tiles, const std::vector<Directive>& directives) {
  const Builder make(tiles.origin);
  const std::vector<Expression>& extents = tiles.expressions;
  const auto is_size = [&](const Directive& directive) {
    return directive.subject == "block_sizes" &&
           directive.element.value_or(extents.size()) + 1 >= extents.size();
  };
  if (std::ranges::none_of(directives, is_size)) {
    fail(tiles.location(), "'{}' needs a size for each extent; add 'tune block_sizes[{}] = ...'",
         tiles.origin->text, extents.size() - 1);
  }
  const auto cluster = std::ranges::find(directives, Directive::Kind::cluster, &Directive::kind);
  if (cluster != directives.end() && cluster->expressions.size() > 1)
    fail(cluster->location(), "with 'tiles', a cluster has one extent: the blocks that share a tile");
  const Expression blocks = cluster != directives.end() ? cluster->expressions[0] : make.value(1);

  std::vector<Expression> sizes, counts;
  for (const Expression& extent : extents) {
    sizes.push_back(make.item("block_sizes", static_cast<int>(sizes.size())));
    counts.push_back(make.apply(Op::ceil_div, {extent, sizes.back()}));
  }
  const Expression is_flattened = make.item("flatten_loops", 0), elements = make.product(extents);
  const Expression total = make.choose(
      is_flattened, make.apply(Op::ceil_div, {elements, make.product(sizes)}), make.product(counts));
  const auto is_type = [&](const char* type) { return make.is(make.name("pid_type"), type); };
  const Expression has_axes = make.choose(is_flattened, make.value(false), is_type("xyz"));
  const Expression is_persistent =
      make.apply(Op::logical_or, {is_type("persistent_blocked"), is_type("persistent_interleaved")});
  const Expression resident = make.apply(
      Op::divide, {make.product({make.name("occupancy"), make.name("device.processors")}), blocks});
  const Expression in_line = make.choose(
      is_persistent, make.apply(Op::min, {total, make.apply(Op::max, {resident, make.value(1)})}), total);

  TileLaunch launch{.block = block_of(make)};
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    launch.grid.push_back(
        make.choose(has_axes, count_in_order(make, counts, axis), axis == 0 ? in_line : make.value(1)));
  }
  if (cluster != directives.end()) launch.grid[0] = make.product({launch.grid[0], blocks});

  const Builder limit(std::make_shared<Origin>(
      Origin{tiles.location(), "fewer than 2^31 tiles, or with flatten_loops elements"}));
  const auto fits = [&](const Expression& count) {
    return make.apply(Op::less, {count, make.value(1LL << 31)});
  };
  launch.requirement = limit.choose(is_flattened, fits(make.apply(Op::add, {elements, make.product(sizes)})),
                                    make.apply(Op::logical_or, {is_type("flat"), fits(total)}));
  return launch;
}

TensorMap map_of_tiled(const Parameter& parameter, const std::shared_ptr<const Origin>& origin) {
  const Builder make(origin);
  if (parameter.text.find("__grid_constant__") == std::string::npos)
    fail(origin->location, "TMA must read '{}' where it lies; declare it const __grid_constant__",
         parameter.text);
  const std::vector<Tokens> written = split_at_commas(parameter.tiled);
  const auto argument = [&](std::size_t i, int fallback) {
    if (i >= written.size()) return make.value(fallback);
    return substitute(parse_expressions(written[i], origin)[0], [&](const Expression& node) {
      constexpr std::string_view space = "hone::config::";
      const bool is_field = node.op == Op::name && node.name.starts_with(space);
      return is_field ? std::optional(make.name(node.name.substr(space.size()))) : std::nullopt;
    });
  };
  const Expression rank = argument(2, 2);
  if (written.size() < 2 || rank.op != Op::constant || rank.number < 2 || rank.number > 5) {
    fail(origin->location,
         "write '{}' as hone::Tiled<type, access[, dimensions[, rows]]>, with 2 to 5 dimensions",
         parameter.text);
  }
  const Expression item_size{.op = Op::item_size, .name = parameter.name, .origin = origin};
  TensorMap map{.box = std::vector(static_cast<std::size_t>(rank.number) - 2, make.value(1)),
                .swizzle = make.value(panel_bytes)};
  map.box.push_back(argument(3, 64));
  map.box.push_back(make.apply(Op::divide, {map.swizzle, item_size}));
  map.is_wanted =
      make.on_hopper(make.is(element_of(make.name("indexing"), argument(1, 0)), "tensor_descriptor"));
  return map;
}

}  // namespace hone::frontend
