// An Engine's devices, compilers and loaded code.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "backends/device.h"
#include "engine/support/recent_map.h"
#include "engine/support/services.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

struct Program;
class Recorder;
class SharedVariables;

/// The application's handles share one owner, whose end closes `background`. Its jobs are owners too.
class Runtime : public Services, public std::enable_shared_from_this<Runtime> {
 public:
  using Services::Services;
  virtual ~Runtime() = default;

  // The only ways to a device and to a compiler, so that a test can put fakes in their place.
  virtual backend::Device& open(Device device);
  virtual worker::Compiled compile(Device device, const backend::CompileRequest& request,
                                   const cache::Folders& folders, const worker::CompileOptions& options);

  /// Chosen once for each device, so that a later change of the environment moves no key.
  const backend::CompilerInfo& compiler(Device device, backend::Toolchain toolchain = {});
  /// It stays loaded while it is held, and for good once a graph has captured it. The others are unloaded,
  /// the least recently used first, when there are too many. With `variables`, it uses them as `definition`
  /// says.
  std::shared_ptr<const backend::Function> load(Device device, const backend::Artifact& artifact,
                                                const std::shared_ptr<SharedVariables>& variables = nullptr,
                                                const frontend::Definition* definition = nullptr);
  /// Notes a kernel that has been loaded, and lists those that still are.
  void enroll(const std::shared_ptr<Program>& program);
  std::vector<std::shared_ptr<Program>> programs() const;

  /// The same for all loads of one source.
  std::shared_ptr<SharedVariables> variables_of(const cache::Digest& source, const cache::Contents& headers);
  /// Whether any kernel that has been loaded has some.
  bool has_variables() const;

  /// Null without `Settings::record`. It is set before any kernel is loaded.
  std::shared_ptr<Recorder> recorder;

 private:
  virtual backend::CompilerInfo find_compiler(Device device);

  std::map<std::tuple<Device::Kind, int, backend::Toolchain>, backend::CompilerInfo> compilers_;
  std::multimap<cache::Digest, std::shared_ptr<SharedVariables>> variables_;
  RecentMap<const backend::Function> functions_;
  std::vector<std::weak_ptr<Program>> programs_;
};

}  // namespace hone::detail
