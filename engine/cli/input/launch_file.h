// Launches, as a launch file or a command line describes them. docs/launch-files.md has the format.
#pragma once

#include <hone/engine.h>

#include <array>
#include <memory>
#include <optional>

#include "engine/cli/input/named_values.h"

namespace hone::cli {

/// How to load a kernel and set it up.
struct KernelSpec {
  /// Empty if there is a `source`.
  std::filesystem::path file;
  std::optional<Source> source;
  std::string name;
  LoadOptions load;
  std::map<std::string, Value> options;
  std::optional<Config> config;
  std::optional<std::array<std::int64_t, 3>> grid, block;
  std::optional<std::int64_t> shared;
  /// Null unless it is checked against another kernel.
  std::shared_ptr<const KernelSpec> reference;
  /// Equal for those of one command that differ at most in the numbers of `grid`, `block` and `shared`.
  std::string identity;
};

/// The op whose body makes a launch, and its config for that.
struct OpSpec {
  std::string name;
  Config config;
};

struct LaunchSpec {
  /// Such as `launches.jsonl:3`; empty for a command line.
  std::string origin;
  /// Launches that agree in all of it share one.
  std::shared_ptr<const KernelSpec> kernel;
  NamedValues arguments;
  /// Of the kernel's source.
  NamedValues variables;
  /// If none, the environment's.
  std::optional<Specialize> specialize;
  /// If not empty, why it is neither tuned nor built. It then has only its kernel's name.
  std::string skip;
  /// Such a launch is built, and not tuned.
  std::optional<OpSpec> op;
};

inline constexpr std::size_t max_launch_file_bytes = std::size_t{64} << 20;

/// `file` stands for the text in messages, and relative paths start at its folder. Equal lines count once.
/// Throws Error, with the line.
std::vector<LaunchSpec> parse_launch_file(std::string_view bytes, const std::filesystem::path& file);
std::vector<LaunchSpec> read_launch_file(const std::filesystem::path& file);

}  // namespace hone::cli
