#include "engine/dispatch/record_key.h"

#include "engine/dispatch/checks.h"
#include "engine/dispatch/op_dependencies.h"

namespace hone::dispatch {

void write_source(cache::Writer& key, const Program& program, const frontend::Values& options) {
  const frontend::Definition& definition = program.definition;
  key(definition.file.whole, definition.declaration.name, definition.declaration.location.line,
      definition.host.defines, definition.host.directives, definition.host.signature, program.flags);
  for (const frontend::Directive& option : definition.options)
    key(options.at(option.subject).value.to_json());
}

RecordKey record_key(const Overload& overload, const Request& request) {
  const frontend::Definition& definition = overload.program.definition;
  cache::Writer family;
  family("record");
  write_source(family, overload.program, overload.scope.values);
  family(overload.scope.types,
         request.overrides.checks ? request.overrides.checks->identity : cache::Digest());
  if (overload.body) write_first_kernels(family, overload, request);
  if (const Checks* checks = request.overrides.checks.get();
      checks != nullptr && checks->reference && checks->reference->program().body) {
    HeldArguments arguments(request.arguments);
    const Overrides overrides = checks->overrides_on(overload.device);
    write_first_kernels(family, checks->reference->overload_of(arguments.span(), 0, overrides),
                        {arguments.span(), overrides});
  }

  stored::RecordTraits traits{.device = overload.info.model, .is_aligned = true};
  // Untyped and unsized pointers must not shape the family, or they could borrow no record.
  cache::Writer others;
  others(frontend::needs_wide_integers(request.arguments));
  const auto arguments = request.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentData& argument = arguments[i];
    if (argument.type.kind < ArgumentKind::null) continue;
    const bool is_tensor = argument.type.kind == ArgumentKind::tensor;
    family(i, argument.bits == 0 && !is_tensor);
    others(argument.type.dtype, is_tensor);
    // An op has no template parameters to tell.
    if (overload.body) family(argument.type.dtype);
    if (argument.type.kind == ArgumentKind::null) continue;
    traits.is_aligned &= argument.bits % frontend::vector_alignment == 0 ||
                         !definition.rules[definition.passed[i]].on_alignment;
    for (std::size_t j = 0; j < i; ++j) {
      const std::uint64_t overlap =
          arguments[j].type.kind > ArgumentKind::null ? frontend::overlap_of(arguments[j], argument) : 0;
      if (overlap != 0) traits.overlaps.push_back({j, i, overlap});
    }
    if (!is_tensor || !definition.keys.empty()) continue;
    others(argument.type.rank);
    for (std::size_t axis = 0; axis < argument.type.rank; ++axis) {
      const std::int64_t dimension = frontend::shape_of(argument, axis);
      traits.keys.push_back(dimension == 0 ? 0 : std::int64_t{1} << detail::bucket_of(dimension));
    }
  }
  for (const frontend::Expression& selector : overload.entries.selectors())
    traits.keys.push_back(evaluate(selector, request.inputs()));

  RecordKey key{cache::digest_of(family.take()), std::move(traits)};
  key.traits.key = cache::key_of(key.family, key.traits.device, key.traits.is_aligned, key.traits.overlaps,
                                 key.traits.keys, others.take());
  return key;
}

cache::Query query_for(const Overload& overload, cache::Kind kind, const cache::Digest& key) {
  return {kind, key, overload.program.runtime->compiler(overload.device).build,
          overload.program.folders(overload.device)};
}

}  // namespace hone::dispatch
