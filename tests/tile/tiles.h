// Runs the kernels of kernels.cu under a config, checks their results, and tells what code ran.
#pragma once

#include "integration/fixture.h"

namespace hone::testing {

/// What a config came to.
struct Trace {
  bool operator==(const Trace&) const = default;

  std::string code;
  /// The grid, the block and the bytes of shared memory.
  std::vector<std::int64_t> launch;
};

struct Tiles : Fixture {
  /// `config` is JSON. Each kernel has an engine and a cache of its own.
  Kernel pinned(const std::string& name, const std::string& config);

  Trace add(const std::string& config, int rows = 37, int columns = 101);
  Trace hash(const std::string& config);
  Trace add_row_sums(const std::string& config, int columns = 1000, int cluster = 1);
  Trace fold(const std::string& config, int rows = 70, int columns = 204, int cluster = 1);

  /// As `device.cc`.
  int capability() const;

  LoadOptions options;

 private:
  Trace trace_of(const Plan& plan) const;

  std::filesystem::path cache_;
  int caches_ = 0;
};

}  // namespace hone::testing
