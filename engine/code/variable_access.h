// How the host reads and writes a variable of a source.
#pragma once

#include <hone/value.h>

#include "engine/code/program.h"
#include "engine/code/sharing_function.h"

namespace hone::detail {

/// What the host writes to a variable: a tensor's elements, or numbers that take the variable's type.
struct VariableValue {
  /// Null unless it is a number or a list of them.
  Value numbers;
  DType dtype = DType::opaque;
  std::size_t item_size = 0;
  /// The elements, if they were on the host; else where they are on the variable's device.
  std::string bytes;
  backend::Filling on_device;
  /// Throws if the value has fields, and they are not those of a struct with this layout and size.
  std::function<void(const StructLayout&, std::uint64_t)> check_fields;
};

/// The source with one more kernel, which takes the variable's address. Its binary has the variable's type
/// and initial value, whether or not any other has been built. It lives as long as `program`. Throws
/// ConfigError unless the source has a shared variable of that name.
std::shared_ptr<Program> probe_for(Program& program, std::string_view name);

/// The binary of the probe for the variable `name`, with `ending` after its source. Throws CompileError.
std::shared_ptr<Binary> compile_probe(Program& probe, std::string_view name, Device device,
                                      const std::string& target, std::string_view ending, bool may_compile);

/// One variable in one context.
class VariableAccess {
 public:
  /// Compiles the probe if need be. The caller sees to `SharedVariables::open`.
  VariableAccess(Program& probe, std::string name, const Place& place, bool may_compile);

  /// Of one element.
  const backend::ParameterType& type() const { return type_; }
  /// Both are in stream order. `write` throws ArgumentError for a value that does not fit.
  std::string read() const;
  void write(const VariableValue& value) const;

 private:
  std::string encode(const Value& numbers) const;
  /// With `ending` after its source.
  std::shared_ptr<Binary> compile_probe(std::string_view ending) const;

  Program& probe_;
  const bool may_compile_;
  const std::string name_;
  const Place place_;
  backend::ParameterType type_;
  std::shared_ptr<const SharingFunction> function_;
  const VariableUse* use_ = nullptr;
  SharedVariables::Instance* instance_ = nullptr;
};

}  // namespace hone::detail
