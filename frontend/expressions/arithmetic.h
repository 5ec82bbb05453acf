// The operations of directives on integers.
#pragma once

#include <algorithm>
#include <bit>

#include "frontend/expressions/operation.h"

namespace hone::frontend {

/// Whether `compute` takes it.
constexpr bool is_arithmetic(Op op) { return op >= Op::logical_and; }

/// False if the result overflows, or if `right` is no divisor or no count of bits. An operation on one
/// integer ignores `right`.
[[gnu::always_inline]] inline bool compute(Op op, std::int64_t left, std::int64_t right,
                                           std::int64_t& result) {
  const auto give = [&](std::int64_t value) {
    result = value;
    return true;
  };
  const auto truth = [&](bool holds) { return give(holds ? 1 : 0); };
  const auto divides = [&] { return right > 0 || (right != 0 && (right != -1 || left != INT64_MIN)); };
  const auto shifts = [&] { return right >= 0 && right < 64; };
  switch (op) {
    case Op::logical_and: return truth(left != 0 && right != 0);
    case Op::logical_or: return truth(left != 0 || right != 0);
    case Op::logical_not: return truth(left == 0);
    case Op::negate: return left != INT64_MIN && give(-left);
    case Op::complement: return give(~left);
    case Op::next_pow2:
      return left <= INT64_MAX / 2 + 1 &&
             give(left <= 1 ? 1 : static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(left))));
    case Op::multiply: return !__builtin_mul_overflow(left, right, &result);
    case Op::divide: return divides() && give(left / right);
    case Op::remainder: return divides() && give(left % right);
    case Op::add: return !__builtin_add_overflow(left, right, &result);
    case Op::subtract: return !__builtin_sub_overflow(left, right, &result);
    case Op::shift_left: return shifts() && give(left << right) && result >> right == left;
    case Op::shift_right: return shifts() && give(left >> right);
    case Op::less: return truth(left < right);
    case Op::less_equal: return truth(left <= right);
    case Op::greater: return truth(left > right);
    case Op::greater_equal: return truth(left >= right);
    case Op::equal: return truth(left == right);
    case Op::not_equal: return truth(left != right);
    case Op::bit_and: return give(left & right);
    case Op::bit_xor: return give(left ^ right);
    case Op::bit_or: return give(left | right);
    case Op::min: return give(std::min(left, right));
    case Op::max: return give(std::max(left, right));
    case Op::ceil_div:
      return divides() && give(left / right + ((right > 0 ? left % right > 0 : left % right < 0) ? 1 : 0));
    default: __builtin_unreachable();
  }
}

}  // namespace hone::frontend
