// What a kernel has been specialized on so far: to say why a launch misses, and to notice too many
// compiles.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/specialize/specialization.h"

namespace hone::detail {

/// Safe to use from many threads.
class SpecializationLog {
 public:
  /// All that is compiled in, as people would say it.
  using Traits = std::map<std::string, std::string>;
  static Traits traits_of(const frontend::Definition& definition,
                          const frontend::Specialization& specialization);
  /// How `traits` differs from the most similar of `others`; empty if there are none.
  static std::string difference(const Traits& traits, const std::vector<Traits>& others);

  /// Notes a specialization. Returns how it differs from the most similar one before it, such as
  /// "Index is i64, not i32"; empty for the first.
  std::string add(const frontend::Definition& definition, const frontend::Specialization& specialization,
                  const std::string& target);

  /// Notes that `cause` has had `value` compiled in. Returns true when its values have just become too many.
  bool has_too_many_values(const std::string& cause, std::uint64_t value);
  static constexpr std::size_t max_values = 32;

 private:
  std::vector<Traits> specializations_;
  std::map<std::string, std::set<std::uint64_t>> values_;
};

}  // namespace hone::detail
