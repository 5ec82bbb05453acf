// What hone reads from a cubin must be what ptxas said as it wrote it.
#include "backends/cubin.h"
#include "unit/cuda/support.h"

namespace hone::testing {
namespace {

/// With 1,024 threads, each has 64 registers.
constexpr const char* greedy_kernel = R"(
  template <int HELD, int INDEXED> __global__ void __launch_bounds__(1024) k(float* x, int n) {
    float held[HELD], indexed[INDEXED]{};
    if (INDEXED > 1) for (int i = 0; i < n; ++i) indexed[i] = x[i];
    #pragma unroll
    for (int i = 0; i < HELD; ++i) held[i] = x[i * n + threadIdx.x];
    for (int round = 0; round < n; ++round) {
      #pragma unroll
      for (int i = 0; i < HELD; ++i) held[i] = held[i] * held[(i + 7) % HELD] + 1;
    }
    #pragma unroll
    for (int i = 0; i < HELD; ++i) x[i * n + threadIdx.x] = held[i] + indexed[INDEXED > 1 ? n / 2 : 0];
  })";

TEST_CASE("registers, stack and spills are those that ptxas prints") {
  for (const std::string target : {"sm_75", "sm_90"}) {
    for (const std::string instance : {"k<2, 1>", "k<2, 256>", "k<80, 256>"}) {
      CompileRequest request = request_for(greedy_kernel, instance, target);
      request.flags = {"--ptxas-options=-v"};
      const CompileResult result = compiler().compile(request);
      const Artifact artifact = result.artifact.value_or(Artifact());
      INFO(instance, " for ", target, "\n", result.diagnostics);
      Resources read;
      read_cubin_resources(artifact.code, artifact.symbol, read);
      const auto was_said = [&](std::optional<std::uint32_t> number, const std::string& words) {
        return number && contains(result.diagnostics, " " + std::to_string(*number) + " " + words);
      };
      CHECK(was_said(read.registers, "registers"));
      CHECK(was_said(read.local, "bytes stack frame"));
      CHECK((read.local == 0U) == (instance == "k<2, 1>"));
      const std::size_t release = artifact.listing.find("release ") + 8;
      if (read.local != 0U && std::stod(artifact.listing.substr(release, 4)) < 12.55) {
        CHECK(!read.spill_stores);
        continue;
      }
      CHECK(was_said(read.spill_stores, "bytes spill stores"));
      CHECK(was_said(read.spill_loads, "bytes spill loads"));
      CHECK((read.spill_stores != 0U) == (instance == "k<80, 256>"));
    }
  }
}

TEST_CASE("a cubin that is cut short, or lacks the kernel, tells nothing false") {
  const Artifact artifact = build(request_for(greedy_kernel, "k<2, 1>", "sm_90"));
  Resources whole, other;
  read_cubin_resources(artifact.code, artifact.symbol, whole);
  read_cubin_resources(artifact.code, "another", other);
  CHECK(other == Resources());
  for (std::size_t size = 0; size < artifact.code.size(); size += 37) {
    Resources part;
    read_cubin_resources(artifact.code.substr(0, size), artifact.symbol, part);
    CHECK((!part.registers || part.registers == whole.registers));
  }
}

}  // namespace
}  // namespace hone::testing
