#include <hone/engine.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "cache/io/heartbeat.h"
#include "engine/code/linked_inputs.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/kernel/kernel_workload.h"
#include "engine/op/op_workload.h"
#include "engine/recording/file_recorder.h"
#include "engine/recording/load_call.h"
#include "frontend/directives/load.h"
#include "frontend/types/home.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

std::string read_source(const fs::path& file) {
  std::error_code error;
  if (fs::is_directory(file, error)) frontend::fail({file}, "this is a folder; name the kernel's file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) frontend::fail({file}, "cannot read the kernel's file: {}", std::strerror(errno));
  std::string text;
  char block[1 << 14];
  // Stops just past the limit, which the frontend then reports.
  while (text.size() <= frontend::max_source_bytes && stream.read(block, sizeof block).gcount() > 0) {
    text.append(block, static_cast<std::size_t>(stream.gcount()));
  }
  if (stream.bad()) frontend::fail({file}, "cannot read the kernel's file: {}", std::strerror(errno));
  return text;
}

/// Absolute, since the application may change its directory, and without a final slash.
std::string folder_name(const fs::path& folder) {
  std::string name = fs::absolute(folder.empty() ? "." : detail::expand_home(folder));
  while (name.size() > 1 && (name.ends_with('/') || name.ends_with("/."))) name.pop_back();
  return name;
}

frontend::LinkedFile read_linked(const fs::path& file) {
  std::error_code error;
  const std::ifstream stream(fs::is_regular_file(file, error) ? file : fs::path(), std::ios::binary);
  if (!stream) frontend::fail({file}, "'link' names this, and it is no file that can be read");
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return {file, folder_name(file.parent_path()), std::make_shared<const std::string>(std::move(bytes).str()),
          detail::kind_of_linked(file) == backend::LinkedInput::Kind::source};
}

/// What a Kernel and its copies keep alive.
struct Owner {
  std::shared_ptr<detail::Runtime> runtime;
  std::shared_ptr<detail::Workload> workload;
  /// An op's, on its body.
  std::shared_ptr<void> lease;
};

std::shared_ptr<detail::Dispatcher> handle_of(Owner owner) {
  detail::Dispatcher& dispatcher = detail::Dispatcher::of(*owner.workload);
  return {std::make_shared<Owner>(std::move(owner)), &dispatcher};
}

std::shared_ptr<detail::Dispatcher> load_program(const std::shared_ptr<detail::Runtime>& runtime,
                                                 frontend::SourceFile file, std::string_view name,
                                                 const LoadOptions& options, std::vector<std::string> folders,
                                                 const std::map<std::string, std::string>& headers = {}) {
  const bool is_in_memory = folders.empty();
  for (const fs::path& folder : options.includes) folders.push_back(folder_name(folder));
  for (const std::string& flag : options.flags) {
    for (const std::string_view prefix :
         {"-I", "--include-path", "-include", "--pre-include", "-arch", "--gpu-architecture"}) {
      if (!flag.starts_with(prefix)) continue;
      throw ConfigError(
          fmt::format("{}: the flag '{}' is not allowed. Give folders in LoadOptions::includes and include "
                      "headers in the source; the architecture is the device's",
                      name, flag));
    }
  }
  const std::string& compiler = options.compiler.empty() ? runtime->settings.compiler : options.compiler;
  if (compiler != "nvrtc" && compiler != "nvcc")
    throw ConfigError(fmt::format("{}: the compiler is '{}'; it must be nvrtc or nvcc", name, compiler));
  frontend::HostInput host{options.defines, options.directives, options.signature, options.flags, folders,
                           headers};
  host.is_for_nvcc = compiler == "nvcc";
  for (const fs::path& linked : options.link) host.link.push_back(read_linked(detail::expand_home(linked)));
  frontend::Definition definition = frontend::load_definition(std::move(file), name, std::move(host));
  auto kernel = detail::make_kernel(*runtime, std::move(definition), std::move(folders), options.flags);
  if (runtime->recorder) kernel->program.load_call = detail::note_load(kernel->program, name, is_in_memory);
  return handle_of({runtime, std::move(kernel)});
}

}  // namespace

Engine::Engine() : Engine(Settings::from_environment()) {}

Engine::Engine(Settings settings) {
  auto runtime = std::make_shared<detail::Runtime>(std::move(settings));
  if (!runtime->settings.record.empty()) runtime->recorder = detail::make_recorder(runtime->settings);
  runtime_ = {runtime.get(), [runtime](detail::Runtime*) { runtime->background.close(); }};
}

Kernel Engine::load(const fs::path& file, std::string_view name, const LoadOptions& options) const {
  const fs::path path = detail::expand_home(file);
  return {load_program(runtime_, {path, read_source(path)}, name, options, {folder_name(path.parent_path())}),
          {.mode = settings().tune}};
}

Kernel Engine::load(const Source& source, std::string_view name, const LoadOptions& options) const {
  return {load_program(runtime_, {source.name, source.text}, name, options, {}, source.headers),
          {.mode = settings().tune}};
}

Kernel Engine::make_op(std::string_view signature, const std::vector<std::string>& directives,
                       detail::OpBody body) const {
  auto [workload, lease] = detail::make_op(*runtime_, signature, directives, std::move(body));
  return {handle_of({runtime_, std::move(workload), std::move(lease)}), {.mode = settings().tune}};
}

void Engine::wait() const {
  const cache::Heartbeat heartbeat(settings().on_wait);
  runtime_->background.wait();
  runtime_->reclaimer.wait();
}

const Settings& Engine::settings() const { return runtime_->settings; }

Stats Engine::stats() const {
  return {.compiles = runtime_->compiles,
          .trials = runtime_->trials,
          .memory_hits = runtime_->hazards.hits(),
          .disk_hits = runtime_->disk_hits,
          .remote_hits = runtime_->remote_hits};
}

}  // namespace hone
