// Arguments kept after their caller has moved on.
#pragma once

#include <forward_list>
#include <string>
#include <vector>

#include "engine/binding/launch.h"

namespace hone::detail {

/// Copies shapes, strides and structs, but not the elements of tensors.
class HeldArguments {
 public:
  explicit HeldArguments(std::span<const ArgumentData> arguments);
  HeldArguments(HeldArguments&&) = default;

  std::span<ArgumentData> span() { return arguments_; }
  std::span<const ArgumentData> span() const { return arguments_; }

 private:
  std::vector<ArgumentData> arguments_;
  std::forward_list<Dims> dimensions_;
  std::forward_list<std::string> objects_;
};

}  // namespace hone::detail
