#pragma once

#include <hone/export.h>
#include <hone/kernel.h>
#include <hone/op.h>
#include <hone/settings.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace hone {
namespace detail {
class Runtime;
}

/// A kernel's source held in memory. `name` stands for the file in messages.
struct Source {
  std::string name;
  std::string text;
  /// Texts by their paths. An `#include` seeks them beside the file that has it, beside `name`, and by the
  /// whole path, before it looks in any folder.
  std::map<std::string, std::string> headers{};
};

/// What the host adds to a kernel's source.
struct LoadOptions {
  /// Folders searched for headers, after the folder of the kernel's file.
  std::vector<std::filesystem::path> includes;
  /// Macros, each `NAME` or `NAME=VALUE`.
  std::vector<std::string> defines;
  /// Compiler flags, in NVRTC's spelling.
  std::vector<std::string> flags;
  /// Directives without `#pragma hone`. They add to the file's, and replace one on the same subject.
  std::vector<std::string> directives;
  /// The declaration, such as `void f(float* x)`, of a kernel that is overloaded or that hone cannot read.
  std::string signature;
  /// What compiles for a GPU: "nvrtc" or "nvcc". If empty, `Settings::compiler`.
  std::string compiler{};
  /// Files that define what the kernel only declares: sources, and for a GPU also .ptx, .cubin, .ltoir,
  /// .fatbin, .o and .a files.
  std::vector<std::filesystem::path> link{};
};

/// What an Engine and its kernels have done so far.
struct Stats {
  /// Binaries built.
  std::uint64_t compiles = 0;
  /// Configs tried in tuning, the reference included.
  std::uint64_t trials = 0;
  /// Launches and plans that found all they needed in memory.
  std::uint64_t memory_hits = 0;
  /// Binaries and tuning records read from disk.
  std::uint64_t disk_hits = 0;
  /// Binaries and tuning records read from a remote store.
  std::uint64_t remote_hits = 0;
};

/// Loads kernels, and owns what they share: settings, the cache and worker processes. Copies share
/// one state, which lives as long as any of its kernels does. Safe to use from many threads.
class HONE_API Engine {
 public:
  /// Takes `Settings::from_environment()`.
  Engine();
  explicit Engine(Settings settings);

  /// Reads the kernel's declaration and directives; compiles nothing. `name` may be qualified by
  /// namespaces. Throws SourceError.
  Kernel load(const std::filesystem::path& file, std::string_view name,
              const LoadOptions& options = {}) const;
  Kernel load(const Source& source, std::string_view name, const LoadOptions& options = {}) const;

  /// Makes several launches, or rival ways to one result, into one unit that is called, tuned, checked and
  /// cached as a kernel is. `signature` is its name and those of its parameters: "reduce(sum, x, n)".
  ///
  /// `body(Run&, parameters...)` takes Tensors, pointers, numbers and structs, none of them `auto`. It only
  /// describes: it is called several times for each launch, also on other threads, and must describe the
  /// same work each time. Throws SourceError.
  template <class Body>
    requires requires(Body body) { detail::OpBody(std::function(body)); }
  Kernel op(std::string_view signature, const std::vector<std::string>& directives, Body body) const {
    return make_op(signature, directives, detail::OpBody(std::function(std::move(body))));
  }

  /// Returns once no background tuning is left, and no code is waiting to be unloaded. A tuning that is left
  /// when the engine ends is dropped.
  void wait() const;

  const Settings& settings() const;
  Stats stats() const;

  /// For hone's own bindings to other languages. Not part of the API.
  Kernel make_op(std::string_view signature, const std::vector<std::string>& directives,
                 detail::OpBody body) const;

 private:
  friend class Builder;
  explicit Engine(std::shared_ptr<detail::Runtime> runtime) : runtime_(std::move(runtime)) {}

  std::shared_ptr<detail::Runtime> runtime_;
};

}  // namespace hone
