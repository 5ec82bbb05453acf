#include "backends/cuda/toolkit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backends/builtin_headers.h"
#include "backends/cuda/backend.h"
#include "backends/installation.h"

namespace hone::backend::cuda {
namespace {

namespace fs = std::filesystem;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

fs::path library_in(const fs::path& folder) {
  if (!folder.is_absolute()) return {};
  for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
    if (!is_file(folder / name)) continue;
    std::error_code error;
    fs::path library = fs::canonical(folder / name, error);
    // A toolkit has a stub of that name, to link against.
    if (!error && library.parent_path().filename() != "stubs") return library;
  }
  return {};
}

/// `root` is a toolkit, its library folder, or the `nvidia` folder of NVIDIA's wheels.
fs::path library_under(const fs::path& root) {
  if (!root.is_absolute()) return {};
  for (const char* folder : {"lib64", "lib", "", "cu13/lib", "cuda_nvrtc/lib"}) {
    if (fs::path library = library_in(root / folder); !library.empty()) return library;
  }
  return {};
}

std::vector<fs::path> folders_in(const char* variable) {
  std::vector<fs::path> folders;
  for (std::string_view rest = environment(variable); !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    folders.emplace_back(folder);
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
  }
  return folders;
}

/// In NVIDIA's pip packages: beside hone's own, on Python's path, or in the active environment.
fs::path library_of_pip() {
  std::vector<fs::path> sites = folders_in("PYTHONPATH");
  const fs::path package = private_folder().parent_path().parent_path();
  if (is_file(package / "__init__.py")) sites.insert(sites.begin(), package.parent_path());
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const fs::path prefix = environment(variable);
    if (!prefix.is_absolute()) continue;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(prefix / "lib", error)) {
      if (entry.path().filename().string().starts_with("python3"))
        sites.push_back(entry.path() / "site-packages");
    }
  }
  for (const fs::path& site : sites) {
    if (fs::path library = library_under(site / "nvidia"); !library.empty()) return library;
  }
  return {};
}

std::vector<std::string> include_folders_of(const fs::path& library) {
  const fs::path root = library.parent_path().parent_path();
  const fs::path above = root.parent_path();
  // CUDA 12's wheels are a folder each.
  if (root.filename() == "cuda_nvrtc") {
    return {above / "cuda_runtime/include", above / "cuda_cccl/include", above / "cuda_nvcc/include"};
  }
  // Debian keeps libraries one level deeper, in /usr/lib/ARCHITECTURE.
  const fs::path include = (root.filename() == "lib" ? above : root) / "include";
  return {include, include / "cccl"};
}

fs::path search() {
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (fs::path library = library_under(environment(name)); !library.empty()) return library;
  }
  for (const fs::path& folder : folders_in("LD_LIBRARY_PATH")) {
    if (fs::path library = library_in(folder); !library.empty()) return library;
  }
  // PyTorch brings NVRTC without all the headers, so a toolkit is better than that.
  fs::path of_pip = library_of_pip();
  const auto has_cccl = [](const fs::path& folder) { return is_file(folder / "nv/target"); };
  if (!of_pip.empty() && std::ranges::any_of(include_folders_of(of_pip), has_cccl)) return of_pip;
  for (const char* root : {HONE_BUILD_TOOLKIT, "/usr/local/cuda", "/opt/cuda", "/usr/local", "/usr"}) {
    if (fs::path library = library_under(root); !library.empty()) return library;
  }
  const fs::path of_debian = library_in("/usr/lib/" HONE_LIBRARY_ARCHITECTURE);
  return of_debian.empty() ? of_pip : of_debian;
}

Toolkit found(const fs::path& library) { return {library, include_folders_of(library), {}}; }

Toolkit missing(std::string_view why) {
  return {.problem =
              fmt::format("{}; install NVRTC from CUDA 12 or later, and set HONE_NVRTC to the absolute "
                          "path of libnvrtc.so or of its folder",
                          why)};
}

}  // namespace

Toolkit find_toolkit() {
  const fs::path chosen = environment("HONE_NVRTC");
  if (chosen.empty()) {
    const fs::path library = search();
    if (!library.empty()) return found(library);
    return missing(
        "libnvrtc is not in CUDA_HOME, CUDA_PATH, LD_LIBRARY_PATH, NVIDIA's pip packages (pip install "
        "'hone-jit[cu13]'), /usr/local/cuda or the system's folders");
  }
  if (chosen == "none") return {.problem = "HONE_NVRTC is 'none'; unset it to compile for CUDA"};
  if (!chosen.is_absolute())
    return missing(fmt::format("HONE_NVRTC is the relative path '{}'", chosen.string()));
  std::error_code error;
  const fs::path library = is_file(chosen) ? fs::canonical(chosen, error) : library_under(chosen);
  if (!library.empty()) return found(library);
  return missing(fmt::format("HONE_NVRTC is '{}', where there is no libnvrtc", chosen.string()));
}

CompilerInfo describe_compiler() {
  Toolkit toolkit = find_toolkit();
  CompilerInfo info{
      .lowering = fmt::format("{}-{}", builtin_headers_digest(hone::Device::Kind::cuda), HONE_LOWERING),
      .problem = std::move(toolkit.problem)};
  if (toolkit.library.empty()) return info;
  const std::string id = build_id(toolkit.library);
  if (id.empty()) {
    info.problem = fmt::format("cannot read {}; check its permissions", toolkit.library.string());
    return info;
  }
  info.build = "nvrtc-" + id;
  info.system_folders = std::move(toolkit.include_folders);
  return info;
}

}  // namespace hone::backend::cuda
