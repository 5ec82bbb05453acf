// Finds what `hone build` has shipped of a kernel. Only such a kernel may serve without a record in
// cached-only mode, or with another binary than the launch's own.
#pragma once

#include <optional>
#include <string>

#include "engine/code/program.h"
#include "engine/stored/shipment.h"

namespace hone::detail {

class Shipments {
 public:
  Shipments(const Program& program, Device device) : program_(program), device_(device) {}

  /// With an empty `target`, of the shipment that lists the targets.
  cache::Query query(const std::string& target) const;
  /// An op has no source, so its name stands for it. Its kernels have shipments of their own.
  static cache::Query query_of_op(const std::string& name, const std::string& target);
  std::optional<stored::Shipment> find(const std::string& target) const;
  /// If the kernel was shipped, and yet `find` has nothing: a sentence that says why, to end a message with.
  std::string explain_absence(const std::string& target) const;

 private:
  const Program& program_;
  Device device_;
};

stored::Shipment::Specialization to_stored(const SpecializationLog::Traits& traits);
/// As `SpecializationLog::difference`.
std::string difference(const SpecializationLog::Traits& traits,
                       const std::vector<stored::Shipment::Specialization>& shipped);

}  // namespace hone::detail
