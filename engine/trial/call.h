// What a trial is made of: the tensors that it copies, and a launch on those copies.
#pragma once

#include <hone/dtype.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/device.h"

namespace hone::trial {

/// How one output is compared. Whether a bound was given matters, not only its value.
struct Tolerance {
  std::optional<double> atol;
  std::optional<double> rtol;
  bool skip = false;
};

/// One of the caller's tensors.
struct TensorSpec {
  /// The kernel parameter's name, for messages.
  std::string name;
  /// In the caller's process, of the element whose indices are all zero.
  std::uint64_t address = 0;
  DType dtype = DType::opaque;
  std::uint32_t item_size = 0;
  std::vector<std::int64_t> shape;
  /// In elements; may be zero or negative.
  std::vector<std::int64_t> strides;
  /// Whether the kernel may write it.
  bool written = false;
  /// Written whole and never read.
  bool output = false;
  Tolerance tolerance;
};

/// A kernel parameter's value.
struct Parameter {
  /// If set, the address of the copy of that tensor.
  std::optional<std::uint32_t> tensor;
  /// Otherwise, the parameter's bytes.
  std::string bytes;
};

/// A launch, described so that another process can make it.
struct Call {
  std::shared_ptr<const backend::Artifact> artifact;
  /// Within the device's limits, though perhaps not the function's. A grid may be empty.
  backend::Geometry geometry;
  std::vector<Parameter> parameters;
};

/// No trial can run, through no fault of a candidate. The message says why.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hone::trial
