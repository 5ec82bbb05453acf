#pragma once

#include <hone/argument.h>
#include <hone/buffer.h>

#include <map>
#include <string>
#include <vector>

#include "engine/cli/input/values.h"

namespace hone::cli {

using NamedValues = std::map<std::string, ArgumentValue>;

/// Throws UsageError unless `values` has one for each of `parameters` and no other.
void check_names(const std::string& kernel, const std::vector<std::string>& parameters,
                 const NamedValues& values);

/// The arguments of one launch, and the memory of its tensors.
class Arguments {
 public:
  /// Reads or generates each tensor, and copies it to `device`. The names have passed `check_names`.
  Arguments(const std::vector<std::string>& parameters, const NamedValues& values, Device device);

  /// In the order of the parameters.
  std::span<const Argument> list() const { return list_; }
  /// What the tensor `name` holds now.
  Array read(const std::string& name) const;

 private:
  struct OwnedTensor {
    Buffer<char> memory;
    Tensor view;
  };

  Argument add(const std::string& name, const ArgumentValue& value, Device device);
  const Tensor& add_tensor(const std::string& name, const Array& array, Device device);

  /// A map's entries do not move, and `list_` refers to them.
  std::map<std::string, OwnedTensor> tensors_;
  std::vector<Argument> list_;
};

}  // namespace hone::cli
