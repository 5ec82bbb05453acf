#include "engine/binding/limits.h"

#include <bit>

#include "backends/tensor_map.h"
#include "engine/binding/textures.h"
#include "frontend/specialize/deduction.h"

namespace hone::detail {
namespace {

using frontend::Expression;
using frontend::Op;
using Layout = backend::TensorMapLayout;

constexpr std::int64_t max_scratch_elements = std::int64_t{1} << 40;

/// Adds the limits of one directive.
class Writer {
 public:
  Writer(std::vector<Limit>& limits, const frontend::ParameterRules& rules)
      : limits_(limits),
        origin_(rules.supplier),
        applies_(rules.tensor_map ? rules.tensor_map->is_wanted : std::nullopt) {}

  Expression number(std::int64_t value) const { return {.number = value, .origin = origin_}; }
  Expression apply(Op op, const Expression& left, std::int64_t right) const {
    return frontend::make_operation(op, {left, number(right)});
  }
  Expression within(const Expression& value, std::int64_t low, std::int64_t high) const {
    return both(apply(Op::greater_equal, value, low), apply(Op::less_equal, value, high));
  }
  Expression is_multiple(const Expression& value, std::int64_t divisor) const {
    return apply(Op::equal, apply(Op::remainder, value, divisor), 0);
  }
  static Expression both(const Expression& left, const Expression& right) {
    return frontend::make_operation(Op::logical_and, {left, right});
  }
  static Expression either(const Expression& left, const Expression& right) {
    return frontend::make_operation(Op::logical_or, {left, right});
  }

  template <class... Args>
  void need(Expression test, fmt::format_string<Args...> demand, Args&&... args) {
    if (applies_) test = frontend::make_operation(Op::choose, {*applies_, std::move(test), number(1)});
    test.origin = origin_;
    limits_.push_back({std::move(test), fmt::format(demand, std::forward<Args>(args)...) +
                                            (applies_ ? " for tensor_descriptor" : "")});
  }

 private:
  std::vector<Limit>& limits_;
  std::shared_ptr<const frontend::Origin> origin_;
  std::optional<Expression> applies_;
};

void check_type(const frontend::Definition& definition, std::size_t parameter, const ArgumentData& tensor) {
  const std::size_t rank = definition.rules[parameter].tensor_map->box.size();
  const auto refuse = [&](const std::string& problem) {
    frontend::refuse_argument(definition, parameter, problem);
  };
  if (tensor.type.kind != ArgumentKind::tensor)
    refuse(fmt::format("takes a tensor, but was given {}", frontend::describe(tensor)));
  if (tensor.type.rank != rank) {
    refuse(fmt::format("must have {} dimensions, as its {} does, but has {}", rank,
                       definition.rules[parameter].tensor_map->is_wanted ? "hone::Tiled" : "box",
                       tensor.type.rank));
  }
  if (rank > Layout::max_rank)
    refuse(fmt::format("has {} dimensions, and a tensor map at most {}", rank, Layout::max_rank));
  if (tensor.type.item_size > 8 || !std::has_single_bit(tensor.type.item_size))
    refuse(fmt::format("has elements of {} bytes, and a tensor map of 1, 2, 4 or 8", tensor.type.item_size));
}

void limit_tensor(Writer& writer, const frontend::ParameterRules& rules, const ArgumentData::Type& type) {
  const Expression& argument = rules.value;
  const bool is_tiled = rules.tensor_map->is_wanted.has_value();
  // <hone/tile.cuh> adds places within a tile to coordinates, which must not overflow past the last one.
  const std::int64_t max_size = is_tiled ? Layout::max_size / 2 : Layout::max_size;
  const auto read = [&](Op op, std::int64_t operand) {
    return Expression{op, argument.number,        {writer.number(operand)}, argument.name,
                      {}, writer.number(0).origin};
  };
  const std::string& name = argument.name;
  writer.need(read(Op::aligned, Layout::alignment), "'{}' aligned to {} bytes", name, Layout::alignment);
  for (int axis = 0; axis < type.rank; ++axis) {
    const Expression size = read(Op::shape, axis), stride = read(Op::stride, axis);
    writer.need(writer.within(size, 1, max_size), "{}.shape[{}] from 1 to 2^{}", name, axis,
                std::countr_zero(static_cast<std::uint64_t>(max_size)));
    // The stride of a single element is never used, and may be anything.
    const Expression is_single = writer.apply(Op::equal, size, 1);
    if (axis + 1 == type.rank) {
      writer.need(Writer::either(is_single, writer.apply(Op::equal, stride, 1)), "{}.stride[{}] to be 1",
                  name, axis);
      // No promise is made of a store that ends within 16 bytes.
      if (is_tiled && !rules.readonly) {
        writer.need(writer.is_multiple(size, Layout::alignment / type.item_size),
                    "{}.shape[{}] to be a multiple of {} bytes", name, axis, Layout::alignment);
      }
    } else {
      const std::int64_t step = Layout::alignment / type.item_size;
      const Expression suits = Writer::both(writer.within(stride, 0, Layout::max_stride / type.item_size),
                                            writer.is_multiple(stride, step));
      writer.need(Writer::either(is_single, suits),
                  "{}.stride[{}] to be a multiple of {} bytes ({} elements), from 0 to below 2^40", name,
                  axis, Layout::alignment, step);
    }
  }
}

void limit_box(Writer& writer, const frontend::TensorMap& map, std::int64_t item_size,
               std::int64_t max_shared) {
  Expression bytes = writer.number(item_size);
  for (const Expression& extent : map.box) {
    writer.need(writer.within(extent, 1, Layout::max_box), "each extent of the box from 1 to {}",
                Layout::max_box);
    bytes = frontend::make_operation(Op::multiply, {bytes, extent});
  }
  writer.need(writer.apply(Op::less_equal, bytes, max_shared),
              "a box of at most the {} bytes of shared memory", max_shared);
  const Expression row = writer.apply(Op::multiply, map.box.back(), item_size);
  writer.need(writer.is_multiple(row, Layout::alignment),
              "the box's last extent to be a multiple of {} bytes ({} elements)", Layout::alignment,
              Layout::alignment / item_size);
  const Expression is_plain = writer.apply(Op::equal, map.swizzle, 0);
  Expression is_known = is_plain;
  for (const int span : {32, 64, 128})
    is_known = Writer::either(is_known, writer.apply(Op::equal, map.swizzle, span));
  writer.need(is_known, "a swizzle of 0, 32, 64 or 128 bytes");
  writer.need(Writer::either(is_plain, frontend::make_operation(Op::less_equal, {row, map.swizzle})),
              "the box's last extent, in elements of {} bytes, to fit in the bytes of the swizzle",
              item_size);
}

void limit_texture(Writer& writer, const frontend::ParameterRules& rules, std::size_t rank) {
  const Expression& argument = rules.value;
  const auto read = [&](Op op, std::vector<Expression> operands) {
    return Expression{op, argument.number, std::move(operands), argument.name, {}, rules.supplier};
  };
  writer.need(read(Op::contiguous, {}), "'{}' to be contiguous", argument.name);
  std::vector<Expression> shape;
  for (const auto& [low, high] : texture_sizes(*rules.texture, rank)) {
    const std::int64_t axis = std::ssize(shape);
    writer.need(writer.within(shape.emplace_back(read(Op::shape, {writer.number(axis)})), low, high),
                "{}.shape[{}] {}", argument.name, axis,
                low == high ? fmt::format("to be {}", low) : fmt::format("from {} to {}", low, high));
  }
  if (rules.texture->channels) shape.pop_back();
  if (rules.texture->is_cubemap)
    writer.need(frontend::make_operation(Op::equal, {shape.end() - 2, shape.end()}), "square faces");
}

}  // namespace

std::vector<Limit> alias_limits(const frontend::Definition& definition,
                                std::span<const ArgumentData> arguments) {
  std::vector<Limit> limits;
  const auto name_at = [&](std::size_t position) -> const std::string& {
    return definition.declaration.parameters[definition.passed[position]].name;
  };
  for (std::size_t own = 0; own < arguments.size(); ++own) {
    const auto& origin = definition.rules[definition.passed[own]].noalias;
    for (std::size_t other = 0; origin && other < arguments.size(); ++other) {
      if (std::min(arguments[own].type.kind, arguments[other].type.kind) < ArgumentKind::pointer) continue;
      const Expression position{.number = static_cast<std::int64_t>(other), .origin = origin};
      limits.push_back(
          {{Op::apart, static_cast<std::int64_t>(own), {position}, name_at(own), {}, origin},
           own == other ? fmt::format("each element of '{}' to have memory of its own", name_at(own))
                        : fmt::format("'{}' to share no memory with '{}'", name_at(own), name_at(other))});
    }
  }
  return limits;
}

std::vector<Limit> limits_of(const frontend::Definition& definition, std::span<const ArgumentData> arguments,
                             const backend::DeviceInfo& device) {
  std::vector<Limit> limits;
  for (std::size_t i = 0; i < definition.rules.size(); ++i) {
    const frontend::ParameterRules& rules = definition.rules[i];
    if (!rules.scratch && !rules.tensor_map && !rules.texture) continue;
    Writer writer(limits, rules);
    if (rules.scratch) {
      writer.need(writer.within(*rules.scratch, 0, max_scratch_elements), "from 0 to 2^40 elements");
      continue;
    }
    const ArgumentData& tensor = arguments[*rules.position];
    if (rules.texture) {
      check_texture_type(definition, i, tensor);
      limit_texture(writer, rules, tensor.type.rank);
      continue;
    }
    check_type(definition, i, tensor);
    writer.need(writer.number(device.cc >= 90 ? 1 : 0), "a GPU of compute capability 9.0 or more");
    limit_tensor(writer, rules, tensor.type);
    limit_box(writer, *rules.tensor_map, tensor.type.item_size, device.max_shared);
  }
  return limits;
}

}  // namespace hone::detail
