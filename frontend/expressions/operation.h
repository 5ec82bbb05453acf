// What a node of an expression does. The comments name members of `Expression`.
#pragma once

#include <cstdint>

namespace hone::frontend {

enum class Op : std::uint8_t {
  /// `number`.
  constant,
  /// `literal`, which is not an integer.
  literal,
  /// `name`, yet to be substituted. For `NAME[i]` see `element`.
  name,
  /// `sizeof(name)`, yet to be substituted.
  size_of,

  // These read the argument `name`, whose position is `number`.
  argument,
  /// An integer's bits, even from 2^63 up.
  bits,
  size,
  shape,
  stride,
  contiguous,
  aligned,
  /// Whether it shares no memory with the argument whose position is its operand. With its own position,
  /// whether its elements share none.
  apart,
  item_size,
  /// How many blocks of the loaded kernel a processor runs at once.
  occupancy,
  /// Number `number` of what `Kernel::grid`, `block` and `shared` gave.
  given_geometry,

  /// A C++ name, spelt by its operands one after another.
  type,
  /// A list of its operands.
  list,
  /// A list and an index; then perhaps what stands past the list's end, where a string stands for any.
  element,
  choose,
  logical_and,
  logical_or,
  logical_not,
  negate,
  complement,
  next_pow2,
  multiply,
  divide,
  remainder,
  add,
  subtract,
  shift_left,
  shift_right,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  bit_and,
  bit_xor,
  bit_or,
  min,
  max,
  ceil_div,
};

constexpr bool reads_argument(Op op) { return op >= Op::argument && op <= Op::item_size; }

}  // namespace hone::frontend
