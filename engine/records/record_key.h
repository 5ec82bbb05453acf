// What a tuning depends on. None of it is generated source, so that records outlast upgrades of hone;
// and a change to its encoding would orphan every stored record.
#pragma once

#include "engine/binding/bound_expression.h"
#include "engine/code/program.h"

namespace hone::detail {

struct RecordKey {
  /// Of all records that differ only in their traits.
  cache::Digest family;
  stored::RecordTraits traits;
};

/// What a record depends on besides the program and the arguments.
struct KeyParts {
  /// The deduced types and the options.
  const frontend::Scope& scope;
  const std::string& device_model;
  /// The values of `key`, and a geometry that the caller gave.
  std::span<const BoundExpression> selectors;
  /// Of the caller's reference and verifier.
  cache::Digest checks;
  /// Of the kernels that an op launches, if one is tuned and if one is the reference.
  std::optional<cache::Digest> own_kernels;
  std::optional<cache::Digest> reference_kernels;
};

RecordKey record_key(const Program& program, const KeyParts& parts, const Request& request);

/// Writes all that the user gave of a kernel.
void write_source(cache::Writer& key, const Program& program, const frontend::Values& options);
/// The form of call that it is fitted to; nothing for a kernel as it is declared.
void write_form(cache::Writer& key, const Program& program);

/// Writes all of an argument but its address, the elements of a tensor and the bytes of a struct.
void write_plain(cache::Writer& writer, const ArgumentData& argument);

/// Of all but addresses and the elements of tensors.
cache::Digest digest_of(std::span<const ArgumentData> arguments);
/// The same, and of a geometry that the caller gave.
cache::Digest digest_of(const Request& request);

}  // namespace hone::detail
