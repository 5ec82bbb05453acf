// Finds Clang. Its libraries are loaded by the paths found here, ahead of the plug-in that needs them,
// so the build that is described is the build that compiles.
#include <fmt/format.h>
#include <hone/error.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "backends/builtin_headers.h"
#include "backends/cpu/cpu.h"
#include "backends/cpu/plugins.h"
#include "backends/installation.h"

namespace hone::backend::cpu {
namespace {

namespace fs = std::filesystem;

struct CompilerFiles {
  fs::path plugin;
  /// LLVM, then Clang.
  std::vector<fs::path> libraries;
  std::string problem;
};

fs::path find_library(const char* name) {
  const char* path = std::getenv("LD_LIBRARY_PATH");
  std::istringstream folders(
      fmt::format("{}:{}:{}", path != nullptr ? path : "", private_folder().string(), HONE_LLVM_FOLDERS));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code error;
    if (!folder.empty() && fs::is_regular_file(fs::path(folder) / name, error))
      return fs::path(folder) / name;
  }
  return {};
}

CompilerFiles find_files() {
  CompilerFiles files{.plugin = private_folder() / "cpu-compiler.so"};
  files.problem = plugin_problem(files.plugin);
  for (const char* name : std::array{HONE_LLVM_NAME, HONE_CLANG_NAME}) {
    files.libraries.push_back(find_library(name));
    if (files.problem.empty() && files.libraries.back().empty()) {
      files.problem = fmt::format(
          "compiling for the CPU needs {}; install Clang 19's libraries (on Debian: libclang-cpp19), or add "
          "their folder to LD_LIBRARY_PATH",
          name);
    }
  }
  return files;
}

}  // namespace

CompilerInfo describe_compiler() {
  const CompilerFiles files = find_files();
  CompilerInfo info{.lowering = fmt::format("{} {}", build_id(files.plugin),
                                            builtin_headers_digest(hone::Device::Kind::cpu)),
                    .problem = files.problem};
  if (!info.problem.empty()) return info;
  std::string build = "clang";
  for (const fs::path& library : files.libraries) {
    const std::string id = build_id(library);
    if (id.empty()) info.problem = fmt::format("cannot read {}; check its permissions", library.string());
    build += " " + id;
  }
  if (info.problem.empty()) info.build = build;
  return info;
}

std::unique_ptr<Compiler> open_compiler() {
  const CompilerFiles files = find_files();
  if (!files.problem.empty()) throw DeviceError(files.problem);
  const auto lock = lock_against_fork();
  for (const fs::path& library : files.libraries) load_library(library);
  void* open = load_plugin(files.plugin, "hone_cpu_compiler");
  return std::unique_ptr<Compiler>(reinterpret_cast<decltype(&hone_cpu_compiler)>(open)());
}

}  // namespace hone::backend::cpu
