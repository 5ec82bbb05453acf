// Compiles and launches kernels through cpu.h, with sources shaped like those that the frontend makes.
#pragma once

#include <hone/error.h>

#include <string>
#include <vector>

#include "backends/cpu/cpu.h"
#include "support/testing.h"

namespace hone::testing {

using backend::CompileRequest;
using backend::CompileResult;
using backend::Geometry;

/// `text` is the file "kernel.cu", and `instance` names a kernel in it.
inline CompileRequest make_request(const std::string& text, const std::string& instance = "kernel") {
  return {.name = "kernel.cu",
          .source = "#include <hone/prelude.cuh>\n#line 1 \"kernel.cu\"\n" + text +
                    "\nnamespace hone_instance { constexpr auto address = &" + instance + "; }\n",
          .entry = "::hone_instance::address",
          .target = backend::cpu::open_device().info().target};
}

/// Gangs then mask their accesses in other ways.
inline void drop_avx512(CompileRequest& request) {
  for (std::size_t at = 0; (at = request.target.find("+avx512")) != std::string::npos;)
    request.target[at] = '-';
}

inline CompileResult compile(const CompileRequest& request) {
  static const std::unique_ptr<backend::Compiler> compiler = backend::cpu::open_compiler();
  return compiler->compile(request);
}

inline backend::Artifact build(const CompileRequest& request) {
  CompileResult result = compile(request);
  REQUIRE_MESSAGE(result.artifact.has_value(), result.diagnostics);
  CHECK(result.diagnostics == "");
  return std::move(*result.artifact);
}

inline void check_refused(const CompileRequest& request, std::initializer_list<std::string> parts) {
  const CompileResult result = compile(request);
  CHECK_FALSE(result.artifact.has_value());
  for (const std::string& part : parts) {
    CHECK_MESSAGE(contains(result.diagnostics, part), part, " is not in: ", result.diagnostics);
  }
}

inline Geometry linear(std::uint32_t blocks, std::uint32_t threads, std::uint32_t shared = 0) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .shared = shared};
}

struct Kernel {
  explicit Kernel(const CompileRequest& request)
      : artifact(build(request)), function(backend::cpu::open_device().load(artifact)) {}
  explicit Kernel(const std::string& text, const std::string& instance = "kernel")
      : Kernel(make_request(text, instance)) {}

  /// Each argument has its parameter's exact size.
  template <class... Arguments>
  void operator()(const Geometry& geometry, Arguments... arguments) const {
    void* parameters[] = {static_cast<void*>(&arguments)..., nullptr};
    function->launch(geometry, parameters, nullptr);
  }

  bool has_gangs() const { return contains(artifact.code, ".gangs"); }

  backend::Artifact artifact;
  std::unique_ptr<backend::Function> function;
};

inline const std::string axpy_source = R"(
  template <int BLOCK, int ITEMS, class T, class Index>
  __global__ void axpy(T* y, const T* x, float a, Index n) {
    Index first = Index(blockIdx.x) * (BLOCK * ITEMS) + Index(threadIdx.x);
    for (int k = 0; k < ITEMS; ++k) {
      Index i = first + k * BLOCK;
      if (i < n) y[i] = T(a * float(x[i]) + float(y[i]));
    }
  })";

}  // namespace hone::testing
