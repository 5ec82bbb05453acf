// How an artifact and its resources are encoded by cache/format/archive.h, for workers and for the cache
// alike.
#pragma once

#include <hone/resources.h>

#include "backends/compiler.h"
#include "cache/format/archive.h"

namespace hone {

void fields(auto& archive, Occupancy& occupancy) {
  archive(occupancy.blocks, occupancy.fraction, occupancy.limits, occupancy.waves);
}

void fields(auto& archive, Resources& resources) {
  archive(resources.threads, resources.static_shared, resources.dynamic_shared, resources.registers,
          resources.local, resources.spill_stores, resources.spill_loads, resources.occupancy);
}

}  // namespace hone

namespace hone::detail {

void fields(auto& archive, Field& field) {
  archive(field.name, field.sort, field.dtype, field.offset, field.width, field.count, field.is_in_union);
}

}  // namespace hone::detail

namespace hone::backend {

void fields(auto& archive, ParameterType& type) {
  archive(type.dtype, type.is_pointer, type.points_to_const, type.size, type.alignment);
}

void fields(auto& archive, Variable& variable) { archive(variable.symbol, variable.type, variable.bytes); }

void fields(auto& archive, SharedVariable& variable) {
  archive(variable.name, variable.symbol, variable.pointer, variable.bytes, variable.definition,
          variable.holds_addresses, variable.may_hold_code);
}

/// A stored binary has the others apart from these, at its end.
void leading_fields(auto& archive, Artifact& artifact) {
  archive(artifact.code, artifact.symbol, artifact.parameters, artifact.listing);
}

void fields(auto& archive, Artifact& artifact) {
  leading_fields(archive, artifact);
  archive(artifact.variables, artifact.layouts, artifact.shared_variables);
}

}  // namespace hone::backend
