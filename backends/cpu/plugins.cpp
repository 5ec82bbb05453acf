#include "backends/cpu/plugins.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <hone/error.h>
#include <pthread.h>

#include <atomic>

#include "backends/installation.h"

namespace hone::backend::cpu {
namespace {

constinit std::mutex loading;
constinit const Runtime* runtime = nullptr;
constinit bool is_forked = false;
constinit std::atomic<bool> inherited_threads = false;

// Before any other thread can take the lock, even from a static constructor.
[[gnu::constructor(101)]] void watch_forks() {
  pthread_atfork([] { loading.lock(); }, [] { loading.unlock(); },
                 [] {
                   is_forked = true;
                   if (runtime != nullptr) inherited_threads = true;
                   loading.unlock();
                 });
}

}  // namespace

std::unique_lock<std::mutex> lock_against_fork() { return std::unique_lock(loading); }

bool can_spread() { return !inherited_threads.load(std::memory_order_relaxed); }

const Runtime& load_runtime() {
  if (runtime != nullptr) return *runtime;
  // The application may have used oneTBB itself before it forked.
  if (is_forked && dlopen("libtbb.so.12", RTLD_LAZY | RTLD_NOLOAD) != nullptr) inherited_threads = true;
  void* open = load_plugin(private_folder() / "cpu-runtime.so", "hone_cpu_runtime");
  runtime = reinterpret_cast<decltype(&hone_cpu_runtime)>(open)();
  return *runtime;
}

std::string plugin_problem(const std::filesystem::path& file) {
  if (!HONE_HAS_CPU) {
    return "this build of hone has no CPU back end; install LLVM 19, Clang 19 and oneTBB (on Debian: "
           "llvm-19-dev libclang-19-dev libclang-cpp19-dev libtbb-dev), and build it with -DHONE_CPU=ON";
  }
  std::error_code error;
  if (std::filesystem::exists(file, error)) return {};
  return fmt::format("the CPU back end needs {}, which is missing; reinstall hone", file.string());
}

void* load_library(const std::filesystem::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library != nullptr) return library;
  throw DeviceError(fmt::format(
      "the CPU back end cannot load {}: {}; install the library named, or add its folder to LD_LIBRARY_PATH",
      file.string(), dlerror()));
}

void* load_plugin(const std::filesystem::path& file, const char* symbol) {
  if (const std::string problem = plugin_problem(file); !problem.empty()) throw DeviceError(problem);
  void* address = dlsym(load_library(file), symbol);
  if (address != nullptr) return address;
  throw DeviceError(fmt::format("{} does not define {}; reinstall hone", file.string(), symbol));
}

}  // namespace hone::backend::cpu
