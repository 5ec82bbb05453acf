#pragma once

#include "engine/binding/launch.h"

namespace hone::detail {

static_assert(sizeof(Argument) == sizeof(ArgumentData) && std::is_standard_layout_v<Argument>);

/// A copy of the caller's arguments that a launch may complete, on the stack.
class ArgumentCopy {
 public:
  /// No kernel takes more arguments than fit. Of a longer list only the count is used, to refuse it.
  explicit ArgumentCopy(std::span<const Argument> arguments) : count_(arguments.size()) {
    if (count_ > 0 && count_ <= frontend::max_parameters)
      std::memcpy(storage_, arguments.data(), arguments.size_bytes());
  }
  std::span<ArgumentData> span() { return {reinterpret_cast<ArgumentData*>(storage_), count_}; }

 private:
  alignas(ArgumentData) std::byte storage_[frontend::max_parameters * sizeof(ArgumentData)];
  std::size_t count_;
};

}  // namespace hone::detail
