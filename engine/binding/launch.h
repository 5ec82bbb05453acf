// A launch as it is asked for, and as it is handed to a back end.
#pragma once

#include <hone/kernel.h>

#include <exception>
#include <span>

#include "backends/device.h"
#include "frontend/declarations/parameters.h"
#include "frontend/expressions/expression.h"

namespace hone::detail {

using frontend::ArgumentData;
using frontend::ArgumentKind;

struct TrialsNeeded {};

struct Request {
  std::span<const ArgumentData> arguments;
  const Overrides& overrides;
  /// Lowered once a config's scratch could not be had, for this reason.
  std::uint64_t max_scratch = UINT64_MAX;
  std::exception_ptr scratch_failure;
  /// False for the reference of a trial, whose tensors may be gone.
  bool may_run_trials = true;
  /// Its tensors have no memory, so TrialsNeeded is thrown where trials would begin.
  bool is_dry_run = false;

  frontend::Inputs inputs() const { return {arguments.data(), overrides.geometry.data()}; }
};

/// A geometry whose numbers can be set by index, with one more for what is only checked.
struct LaunchGeometry : backend::Geometry {
  static constexpr std::uint32_t grid_slot = 0;
  static constexpr std::uint32_t block_slot = 3;
  static constexpr std::uint32_t shared_slot = 6;
  static constexpr std::uint32_t cluster_slot = 7;
  static constexpr std::uint32_t unused_slot = 11;

  void set(std::uint32_t slot, std::int64_t value) {
    const auto number = static_cast<std::uint32_t>(value);
    std::memcpy(reinterpret_cast<char*>(this) + slot * sizeof number, &number, sizeof number);
  }

  std::uint32_t unused = 0;
};
static_assert(offsetof(backend::Geometry, cluster) == LaunchGeometry::cluster_slot * sizeof(std::uint32_t));
static_assert(sizeof(LaunchGeometry) == (LaunchGeometry::unused_slot + 1) * sizeof(std::uint32_t));

/// Lives on the stack, and is filled only as far as the kernel needs.
struct Launch {
  Launch() {}

  union {
    LaunchGeometry geometry;
  };
  /// Where each parameter's bytes are: among the caller's arguments, or in `values`.
  void* parameters[max_arguments];
  std::uint64_t values[max_arguments];

  /// Makes each argument the parameter at the same position, as most are.
  void point_at(std::span<const ArgumentData> arguments) {
    void** parameter = parameters;
    for (const ArgumentData& argument : arguments) *parameter++ = const_cast<std::uint64_t*>(&argument.bits);
  }
};

}  // namespace hone::detail
