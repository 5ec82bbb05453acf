// How a kernel was loaded and set up, as the members of a launch file's line.
#pragma once

#include "engine/dispatch/dispatcher.h"
#include "engine/recording/launch_log.h"

namespace hone::detail {

/// What a line needs of `Engine::load` that a Program does not keep.
struct LoadCall {
  /// As it was asked for, with its namespaces.
  std::string name;
  /// Absolute; empty for a source in memory.
  std::filesystem::path file;
  /// As `Kernel::parameters`, whatever the form of a call.
  std::vector<std::string> parameters;
  /// Equal for loads of one kernel in one way.
  cache::Digest identity;
};

std::shared_ptr<const LoadCall> note_load(const Program& program, std::string_view name, bool is_in_memory);

/// The members of a JSON object, in the order in which people read them.
using JsonMembers = std::vector<std::pair<std::string, std::string>>;
std::string to_object(const JsonMembers& members);

/// A source that is in memory is saved to `log`. Throws ConfigError for text that is not UTF-8.
JsonMembers describe_kernel(const Dispatcher& dispatcher, const Overrides& overrides, const LaunchLog& log);

}  // namespace hone::detail
