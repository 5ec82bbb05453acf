#include "engine/code/specialization_log.h"

#include <algorithm>

#include "engine/support/locks.h"

namespace hone::detail {
namespace {

/// Each miss is compared with all of them.
constexpr std::size_t max_specializations = 256;

}  // namespace

SpecializationLog::Traits SpecializationLog::traits_of(const frontend::Definition& definition,
                                                       const frontend::Specialization& specialization) {
  const frontend::Declaration& declaration = definition.declaration;
  Traits traits;
  for (std::size_t i = 0; i < specialization.types.size(); ++i) {
    if (specialization.types[i])
      traits[declaration.template_parameters[i].name] = to_string(*specialization.types[i]);
  }
  for (const auto& [name, literal] : specialization.values) {
    if (!name.starts_with("device.")) traits[name] = to_cpp(literal);
  }
  for (const frontend::Parameter& parameter : declaration.parameters) {
    traits["'" + parameter.name + "'"] = parameter.is_pointer ? "misaligned" : "arbitrary";
  }
  for (const frontend::Fact& fact : specialization.facts) {
    using Kind = frontend::Fact::Kind;
    traits["'" + declaration.parameters[fact.parameter].name + "'"] =
        fact.kind == Kind::aligned
            ? "aligned"
            : fmt::format("{}{}", fact.kind == Kind::multiple ? "a multiple of " : "", fact.number);
  }
  return traits;
}

std::string SpecializationLog::difference(const Traits& traits, const std::vector<Traits>& others) {
  std::optional<std::vector<std::string>> fewest;
  for (const Traits& earlier : others) {
    std::vector<std::string> differences;
    for (const auto& [name, value] : traits) {
      const auto other = earlier.find(name);
      if (other != earlier.end() && other->second != value)
        differences.push_back(fmt::format("{} is {}, not {}", name, value, other->second));
    }
    if (!fewest || differences.size() < fewest->size()) fewest = std::move(differences);
  }
  return fewest ? fmt::to_string(fmt::join(*fewest, ", and ")) : "";
}

std::string SpecializationLog::add(const frontend::Definition& definition,
                                   const frontend::Specialization& specialization,
                                   const std::string& target) {
  Traits traits = traits_of(definition, specialization);
  traits["the target"] = target;
  const auto lock = lock_state();
  std::string novelty = difference(traits, specializations_);
  if (specializations_.size() < max_specializations) specializations_.push_back(std::move(traits));
  return novelty;
}

bool SpecializationLog::has_too_many_values(const std::string& cause, std::uint64_t value) {
  const auto lock = lock_state();
  std::set<std::uint64_t>& values = values_[cause];
  return values.size() < max_values && values.insert(value).second && values.size() == max_values;
}

}  // namespace hone::detail
