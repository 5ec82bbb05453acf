// What the tests of the CUDA back end share.
#pragma once

#include <hone/error.h>

#include <cstdio>
#include <thread>

#include "backends/cuda/backend.h"
#include "support/testing.h"

namespace hone::testing {

using namespace hone::backend;

[[noreturn]] inline void skip(const std::string& why) {
  std::printf("skipped: %s\n", why.c_str());
  std::exit(77);
}

/// Skips the whole program on a host without NVRTC.
inline Compiler& compiler() {
  static const std::unique_ptr<Compiler> instance = [] {
    if (const CompilerInfo info = cuda::describe_compiler(); info.build.empty()) skip(info.problem);
    return cuda::open_compiler();
  }();
  return *instance;
}

/// For the kernel that `instance` names in `text`.
inline CompileRequest request_for(const std::string& text, const std::string& instance = "k",
                                  const std::string& target = "sm_90a") {
  return {.name = "test.cu",
          .source = "#include <hone/prelude.cuh>\n#line 1 \"test.cu\"\n" + text +
                    "\nnamespace hone_instance { constexpr auto kernel = &" + instance + "; }\n",
          .entry = "::hone_instance::kernel",
          .target = target};
}

/// Requires a compile without a warning.
inline Artifact build(const CompileRequest& request) {
  CompileResult result = compiler().compile(request);
  REQUIRE_MESSAGE(result.artifact.has_value(), result.diagnostics);
  CHECK(result.diagnostics == "");
  return std::move(*result.artifact);
}

/// Device memory that is released at the end of a test.
class Memory {
 public:
  Memory(backend::Device& device, std::size_t bytes) : device_(device), address_(device.allocate(bytes)) {
    REQUIRE(address_ != nullptr);
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { device_.release(address_); }

  char* get() const { return static_cast<char*>(address_); }

 private:
  backend::Device& device_;
  void* address_;
};

template <class... Arguments>
void launch(const Function& function, const Geometry& geometry, StreamHandle stream, Arguments... arguments) {
  std::array<void*, sizeof...(Arguments)> parameters{&arguments...};
  function.launch(geometry, parameters.data(), stream);
}

/// A thread that has never had a context.
void on_new_thread(const auto& action) {
  std::exception_ptr failure;
  std::thread([&] {
    try {
      action();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hone::testing
