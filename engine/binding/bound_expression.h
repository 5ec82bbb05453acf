// An expression at an overload, where the arguments' types are known.
#pragma once

#include "engine/binding/launch.h"
#include "engine/binding/tape.h"

namespace hone::detail {

/// Nearly every grid is an integer argument, a size or a dimension, perhaps divided by a constant.
/// That form takes a few instructions. A long expression goes on a tape, and all else is left to `evaluate`.
class BoundExpression {
 public:
  BoundExpression() = default;
  /// Only the types of `arguments` matter.
  BoundExpression(frontend::Expression expression, std::span<const ArgumentData> arguments);

  [[gnu::always_inline]] std::int64_t operator()(frontend::Inputs inputs) const {
    if (divisor_ != 0) [[likely]] {
      const char* field = reinterpret_cast<const char*>(inputs.arguments) + offset_;
      std::uint64_t value = 0;
      std::memcpy(&value, field, sizeof value);
      if (axis_ >= 0) value = static_cast<std::uint64_t>(dimension(field));
      if (static_cast<std::int64_t>(value) >= 0) [[likely]]
        return static_cast<std::int64_t>((value + bias_) / divisor_);
    }
    return compute(inputs);
  }

  /// For one of several that share a tape, whose turn it is.
  std::int64_t operator()(frontend::Inputs inputs, Tape::Reader& reader) const {
    const std::optional<std::int64_t> value = reader.next();
    return value ? *value : (*this)(inputs);
  }

  const frontend::Expression& expression() const { return expression_; }
  /// Null if it is faster by itself.
  const frontend::Expression* for_tape() const { return divisor_ == 0 ? &expression_ : nullptr; }

 private:
  [[gnu::cold]] std::int64_t compute(frontend::Inputs inputs) const;
  std::int64_t read_tape(frontend::Inputs inputs) const;
  std::int64_t dimension(const char* argument) const {
    return frontend::shape_of(*reinterpret_cast<const ArgumentData*>(argument),
                              static_cast<std::size_t>(axis_));
  }

  /// 0 if the expression has another form.
  std::uint64_t divisor_ = 0;
  std::uint64_t bias_ = 0;
  /// In bytes from the first argument: of the number, or with an axis, of the tensor.
  std::size_t offset_ = 0;
  std::int64_t axis_ = -1;
  frontend::Expression expression_;
  /// Null unless that is worth it.
  std::shared_ptr<const Tape> tape_;
};

/// A tape for the expression of each of `items`, in their order. Null if they are too short to gain.
template <class Items, class Projection = std::identity>
std::shared_ptr<const Tape> tape_of(const Items& items, std::span<const ArgumentData> arguments,
                                    Projection expression_of = {}) {
  std::vector<const frontend::Expression*> expressions;
  expressions.reserve(items.size());
  for (const auto& item : items) expressions.push_back(std::invoke(expression_of, item).for_tape());
  return Tape::of(expressions, arguments);
}

}  // namespace hone::detail
