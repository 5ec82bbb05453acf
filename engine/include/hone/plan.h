#pragma once

#include <hone/config.h>
#include <hone/device.h>
#include <hone/tuning.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hone {
namespace detail {
struct PlanBuilder;
}

/// What a launch with certain arguments would run.
class Plan {
 public:
  const Config& config() const { return config_; }
  /// The type of each function parameter by its name: a dtype such as "i32", a pointer's being that
  /// of its elements; else "void" or "opaque".
  const std::map<std::string, std::string>& types() const { return types_; }
  Device device() const { return device_; }
  /// What tuning records are specific to, such as "NVIDIA H200, 132 processors".
  const std::string& model() const { return model_; }
  Dim3 grid() const { return grid_; }
  Dim3 block() const { return block_; }
  /// In blocks: what `cluster` or the kernel's `__cluster_dims__` say, else one.
  Dim3 cluster() const { return cluster_; }
  /// Bytes of dynamic shared memory.
  std::uint32_t shared() const { return shared_; }
  /// None for an op, and for a launch whose grid is empty.
  const std::optional<Resources>& resources() const { return resources_; }
  /// Of the launch's tuning record, if it has one: the fastest first, failures last.
  const std::vector<Trial>& trials() const { return trials_; }
  /// Whether that tuning tried every config, and was not stopped by its budget.
  bool is_exhaustive() const { return is_exhaustive_; }
  /// What `specialize auto` has compiled in, such as "n = 768" and "block = 256, 1, 1".
  const std::vector<std::string>& facts() const { return facts_; }
  /// How many times as fast those facts made it in their trial; 1 if there are none.
  double gain() const { return gain_; }

 private:
  friend struct detail::PlanBuilder;

  Config config_;
  std::map<std::string, std::string> types_;
  Device device_;
  std::string model_;
  Dim3 grid_;
  Dim3 block_;
  Dim3 cluster_;
  std::uint32_t shared_ = 0;
  std::optional<Resources> resources_;
  std::vector<Trial> trials_;
  bool is_exhaustive_ = false;
  std::vector<std::string> facts_;
  double gain_ = 1;
};

/// A launch's time, beside that of a plain copy.
struct Profile {
  /// As `Kernel::measure` gives it.
  double time_us = 0;
  /// None if an argument is a raw pointer without an `extent`.
  std::optional<Traffic> traffic;
  /// The median time of a copy within the device that moves as many bytes, half of them read and half
  /// written. None if there are no bytes, or no room for them.
  std::optional<double> copy_us;
};

}  // namespace hone
