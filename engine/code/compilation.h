// From a config and a launch's arguments to a binary.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/code/program.h"

namespace hone::detail {

/// Which of the things that are true of a launch's arguments the compiler is told. A binary that knows less
/// of them gives the same results, for more launches.
enum class Assumed : std::uint8_t { all, divisibility, alignment, nothing };

struct CompilationRequest {
  Device device;
  /// As `DeviceInfo::target`.
  const std::string& target;
  const Config& config;
  /// With the config's values.
  const frontend::Scope& scope;
  std::span<const ArgumentData> arguments;
  /// Follows the generated source.
  std::string_view ending;
  bool may_compile = true;
  worker::CompileOptions options;
  const frontend::Folding* folding = nullptr;
  const frontend::Probe* probe = nullptr;
  Assumed assumed = Assumed::all;
};

struct Compilation {
  std::shared_ptr<Binary> binary;
  /// If it did not compile, the reason as a user should read it.
  std::string errors;
};

/// As `frontend::specialize`, with only the facts that are `assumed`.
frontend::Specialization specialize(const frontend::Scope& scope, std::span<const ArgumentData> arguments,
                                    Assumed assumed);

/// Specializes the program, and generates its source. `accept` and the exceptions are as for `obtain_binary`.
Compilation specialize_and_compile(Program& program, const CompilationRequest& request,
                                   const std::function<void(const backend::Artifact&)>& accept);

}  // namespace hone::detail
