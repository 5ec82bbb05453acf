// The outcomes of `specialize auto` for one general binary, in the cache.
#pragma once

#include "engine/dispatch/candidate.h"
#include "engine/stored/variants.h"

namespace hone::detail {

/// They hold for as long as that binary does, on one model of device, and for tensors of like sizes that
/// overlap alike.
class VariantStore {
 public:
  /// `target` has the general binary, and must outlive this.
  VariantStore(const LaunchTarget& target, const Request& request);
  /// The models of device that have outcomes for a general binary.
  static std::vector<std::string> models_of(const Overload& overload, const Binary& general);

  const cache::Query& query() const { return query_; }
  /// The oldest first. An entry is data from outside, so those that do not suit the kernel are left out.
  std::vector<stored::Variant> read() const;
  /// Of two processes at once, one may drop the other's.
  void add(const stored::Variant& outcome) const;

 private:
  LaunchTarget target_;
  cache::Query query_;
};

}  // namespace hone::detail
