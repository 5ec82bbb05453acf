#pragma once

#include <hone/kernel.h>

#include <deque>

#include "engine/cli/tensors.h"

namespace hone::cli {

/// Throws UsageError unless `values` has one for each parameter that needs one, and no other that is not
/// read. The members of a struct, a list or a pack may be given one by one, as `p.x` or `xs[0]`.
void check_names(const Kernel& kernel, const NamedValues& values);

/// The arguments of one launch, and the memory of its tensors.
class Arguments {
 public:
  /// The names have passed `check_names`.
  Arguments(const std::vector<std::string>& parameters, const NamedValues& values, Device device,
            Contents contents = Contents::values);

  /// In the order of the parameters.
  std::span<const Argument> list() const { return list_; }
  /// What the tensor `name` holds now.
  Array read(const std::string& name) const { return tensors_.read(name); }

 private:
  /// Of a parameter or a member, which `values` has whole or by its members.
  Argument gather(const std::string& path, const NamedValues& values);
  std::vector<Argument> gather_items(const std::string& path, const NamedValues& values);
  Argument add(const std::string& name, const ArgumentValue& value);

  /// `list_` refers to all of these, whose entries do not move.
  Tensors tensors_;
  std::deque<std::complex<double>> complex_numbers_;
  std::deque<std::vector<char>> objects_;
  std::deque<Fields> structs_;
  std::deque<List> lists_;
  std::vector<Argument> list_;
};

/// Fills variables of the kernel's source on `device`.
void write_variables(const Kernel& kernel, const NamedValues& values, Device device);

}  // namespace hone::cli
