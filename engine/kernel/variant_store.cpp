#include "engine/kernel/variant_store.h"

#include "engine/dispatch/checks.h"
#include "engine/records/record_store.h"

namespace hone::detail {
namespace {

/// A launch may compare the facts of each.
constexpr std::size_t max_stored_outcomes = 8;

/// It lists models, as that of a record lists records.
cache::Digest family_of(const Binary& general) { return cache::key_of("variants", general.query.request); }

}  // namespace

VariantStore::VariantStore(const LaunchTarget& target, const Request& request)
    : target_(target), query_(target.kernel()->binary->query) {
  cache::Writer key;
  key("variants", query_.request, target.candidate->overload.info.model, target.candidate->config.to_json());
  // Directives that change no source still decide what may be folded, and what passes a check.
  const frontend::Definition& definition = *target.candidate->scope.definition;
  key(definition.file.whole, definition.host.directives);
  if (const Checks* checks = request.overrides.checks.get()) key(checks->identity);
  const auto arguments = request.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentData& argument = arguments[i];
    key(argument.type.kind, argument.type.dtype);
    if (argument.type.kind <= ArgumentKind::null) continue;
    for (std::size_t j = 0; j < i; ++j)
      key(arguments[j].type.kind > ArgumentKind::null ? frontend::overlap_of(arguments[j], argument) : 0);
    if (argument.type.kind != ArgumentKind::tensor) continue;
    key(argument.type.rank);
    for (std::size_t axis = 0; axis < argument.type.rank; ++axis)
      key(bucket_of(frontend::shape_of(argument, axis)));
  }
  query_.kind = cache::Kind::variants;
  query_.request = cache::digest_of(key.take());
}

std::vector<std::string> VariantStore::models_of(const Overload& overload, const Binary& general) {
  std::vector<std::string> models;
  for (const auto& member :
       RecordStore(overload.program, overload.device).all_members(family_of(general), false))
    models.push_back(member.device);
  return models;
}

std::vector<stored::Variant> VariantStore::read() const {
  const cache::Lookup lookup = target_.candidate->overload.program.runtime->cache.find(query_);
  auto stored = lookup.hit ? cache::try_decode<stored::Variants>(lookup.hit->payload) : std::nullopt;
  if (!stored) return {};
  const std::size_t parameters = target_.candidate->scope.definition->kernel_parameters;
  const auto& types = target_.callee->types;
  const auto is_number = [&](const frontend::Folding::Number& number) {
    return number.parameter < parameters && !types[number.parameter].is_pointer &&
           types[number.parameter].dtype != DType::opaque;
  };
  std::erase_if(stored->all, [&](const stored::Variant& variant) {
    return !std::ranges::all_of(variant.folding.numbers, is_number) ||
           std::ranges::any_of(variant.folding.unaliased, [&](std::uint64_t i) { return i >= parameters; });
  });
  return std::move(stored->all);
}

void VariantStore::add(const stored::Variant& outcome) const {
  std::vector<stored::Variant> all = read();
  std::erase_if(all, [&](const stored::Variant& other) { return other.folding == outcome.folding; });
  all.push_back(outcome);
  if (all.size() > max_stored_outcomes) all.erase(all.begin());
  const Overload& overload = target_.candidate->overload;
  const Binary& general = *target_.kernel()->binary;
  stored::Variants variants{general.content.label, target_.candidate->config.to_json(), std::move(all)};
  variants.label.device = overload.info.model;
  overload.program.runtime->cache.put(query_, general.manifest, cache::encode(variants));
  if (!overload.device.is_cuda() || outcome.facts.empty()) return;
  RecordStore(overload.program, overload.device)
      .join({family_of(general), {.key = cache::key_of(overload.info.model), .device = overload.info.model}});
}

}  // namespace hone::detail
