#pragma once

#include <hone/engine.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone {

struct BuildOptions {
  /// Such as "sm_80" and "sm_90a". "all" stands for all that NVRTC knows.
  std::vector<std::string> architectures;
  /// Whether to build every config of each launch, so that a host without a compiler can tune it.
  bool all_configs = false;
  /// Whether to leave out the binaries that only other sizes and alignments need.
  bool exact = false;
  /// The GPUs' numbers of processors. Only a kernel that compiles in `device.processors` needs them.
  std::vector<int> processors;
  /// Told of each config that is built, on one thread at a time. The `total` may grow.
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

/// What a bundle holds.
struct BuildSummary {
  struct Architecture {
    std::string name;
    /// Those that its GPUs can run.
    std::size_t launches = 0;
    std::size_t binaries = 0;
    std::size_t records = 0;
    /// The models of GPU that those records are for.
    std::vector<std::string> models;
  };

  std::vector<Architecture> architectures;
  /// The paths of those that made the binaries. A driver must be of their major release of CUDA, or later.
  std::vector<std::string> compilers;
  /// Each says what was left out, or needs more work where it runs, and why.
  std::vector<std::string> notes;
  std::size_t entries = 0;
  std::size_t bytes = 0;
};

/// Makes a bundle for GPUs that this host need not have. It never opens the CUDA driver.
class HONE_API Builder {
 public:
  /// Throws ConfigError for a name that is no architecture, and DeviceError if NVRTC does not know it.
  explicit Builder(BuildOptions options, Settings settings = Settings::from_environment());

  /// Loads the kernels to add. They cannot be launched.
  const Engine& engine() const { return engine_; }
  /// Notes a launch, which messages call `origin`. Its tensors may be on any device, and are not read.
  void add(const Kernel& kernel, std::span<const Argument> arguments, std::string origin = {});
  /// The same for a launch that the body of the op named `op` makes for its `config`. That op's default
  /// config may then serve without a record.
  void add_for_op(const std::string& op, const Config& config, const Kernel& kernel,
                  std::span<const Argument> arguments, std::string origin = {});
  /// Compiles what the cache lacks, and replaces `file` at once. That must be absent, empty or a bundle. If
  /// it throws, the file is as it was.
  BuildSummary write(const std::filesystem::path& file);

 private:
  struct State;
  std::shared_ptr<State> state_;
  Engine engine_;
};

}  // namespace hone
