// The part of a command line that says which launches are meant.
#pragma once

#include <CLI/CLI.hpp>

#include "engine/cli/input/launch_file.h"

namespace hone::cli {

/// As typed.
struct LaunchRequest {
  /// FILE KERNEL NAME=VALUE…, or launch files.
  std::vector<std::string> words;
  std::vector<std::string> options;
  std::optional<std::string> config;
  std::vector<std::string> directives;
  std::string signature;
  std::string compiler;
  std::vector<std::string> link;
  std::vector<std::string> includes;
  std::vector<std::string> defines;
  std::optional<std::string> specialize;
};

/// For a help text.
extern const char* const value_forms;

/// The flags alone.
void add_kernel_options(CLI::App& command, LaunchRequest& request);
/// With the words.
void add_launch_options(CLI::App& command, LaunchRequest& request);

/// The one launch of FILE KERNEL NAME=VALUE…, where braces list nothing.
LaunchSpec read_launch(const LaunchRequest& request);
/// At least one. Throws UsageError for a wrong command line, and Error for a wrong file.
std::vector<LaunchSpec> read_launches(const LaunchRequest& request);

/// Throws UsageError for an option that the kernel lacks.
/// Whether a tensor that may steer the kernel, as indices and lengths do, has random values.
bool has_random_integers(const LaunchSpec& launch);
/// Whether it has such a tensor at all.
bool has_integers(const LaunchSpec& launch);

Kernel load_kernel(const Engine& engine, const KernelSpec& spec);
/// With the `grid`, `block` and `shared` that `spec` has.
Kernel with_geometry(Kernel kernel, const KernelSpec& spec);

/// By default `cuda:0` if there is a GPU, else the CPU. Throws UsageError.
Device choose_device(const std::optional<std::string>& name);
/// Without this, a missing device would be blamed on the first tensor.
void check_device(Device device);

}  // namespace hone::cli
