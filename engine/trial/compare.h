// The tolerance rules: whether one output agrees with the reference's.
//
// - Integers, bools and opaque elements agree if their bits do. So does fp8 if neither bound is given.
// - Other values agree if |value - reference| <= atol + rtol * |reference|. A missing rtol is 1e-2,
//   and a missing atol 1e-2 of the root mean square of the reference's finite values.
// - NaN agrees only with NaN, and an infinity only with itself.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/trial/call.h"
#include "engine/trial/elements.h"

namespace hone::trial {

/// Pointers are to host memory laid out as the spec says, at the element whose indices are all zero.
class Comparison {
 public:
  /// The reference must stay as it is while this is in use.
  Comparison(TensorSpec spec, const void* reference);

  /// None if all elements agree; otherwise a message on one that does not.
  std::optional<std::string> mismatch(const void* values);

 private:
  struct Batch;
  std::string describe_changed_bits(const Batch& batch) const;
  std::optional<std::string> compare_values(const Batch& batch);
  double absolute_tolerance();

  TensorSpec spec_;
  Elements elements_;
  /// At its lowest element.
  const std::byte* reference_;
  /// The default takes a pass over the reference, so it is worked out only once it is needed.
  std::optional<double> atol_;
};

}  // namespace hone::trial
