#include "engine/records/record_key.h"

namespace hone::detail {

void write_source(cache::Writer& key, const Program& program, const frontend::Values& options) {
  const frontend::Definition& definition = program.definition;
  key(definition.file.whole, definition.declaration.name, definition.declaration.location.line,
      definition.host.defines, definition.host.directives, definition.host.signature, program.flags);
  if (definition.host.is_for_nvcc) key("nvcc");
  for (std::size_t i = 0; i < definition.host.link.size(); ++i) {
    const auto& source = definition.linked_sources[i];
    key(cache::digest_of(source ? source->whole : *definition.host.link[i].bytes));
  }
  for (const frontend::Directive& option : definition.options)
    key(options.at(option.subject).value.to_json());
}

void write_form(cache::Writer& key, const Program& program) {
  if (program.definition.flattening) key(program.definition.flattening->form);
}

RecordKey record_key(const Program& program, const KeyParts& parts, const Request& request) {
  const frontend::Definition& definition = program.definition;
  cache::Writer family;
  family("record");
  write_source(family, program, parts.scope.values);
  family(parts.scope.types, parts.checks);
  write_form(family, program);
  if (parts.own_kernels) family(*parts.own_kernels);
  if (parts.reference_kernels) family(*parts.reference_kernels);

  stored::RecordTraits traits{.device = parts.device_model, .is_aligned = true};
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
    if (parts.own_kernels) family(argument.type.dtype);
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
      traits.keys.push_back(dimension == 0 ? 0 : std::int64_t{1} << bucket_of(dimension));
    }
  }
  for (const BoundExpression& selector : parts.selectors) traits.keys.push_back(selector(request.inputs()));

  RecordKey key{cache::digest_of(family.take()), std::move(traits)};
  key.traits.key = cache::key_of(key.family, key.traits.device, key.traits.is_aligned, key.traits.overlaps,
                                 key.traits.keys, others.take());
  return key;
}

void write_plain(cache::Writer& writer, const ArgumentData& argument) {
  writer(argument.type.kind, argument.type.dtype);
  if (argument.type.kind == ArgumentKind::number) writer(argument.bits);
  if (argument.type.kind != ArgumentKind::tensor) return;
  for (std::size_t axis = 0; axis < argument.type.rank; ++axis)
    writer(frontend::shape_of(argument, axis), frontend::stride_of(argument, axis));
}

cache::Digest digest_of(std::span<const ArgumentData> arguments) {
  cache::Writer writer;
  for (const ArgumentData& argument : arguments) {
    write_plain(writer, argument);
    if (argument.type.kind == ArgumentKind::object)
      writer(std::string_view(reinterpret_cast<const char*>(argument.bits), argument.type.item_size));
  }
  return cache::digest_of(writer.take());
}

cache::Digest digest_of(const Request& request) {
  return cache::key_of(digest_of(request.arguments), request.overrides.geometry);
}

}  // namespace hone::detail
