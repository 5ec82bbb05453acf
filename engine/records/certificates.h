// Reads and widens the certificates of a record.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/binding/launch.h"
#include "engine/stored/stored.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

using Arguments = std::span<const ArgumentData>;

/// How a launch stands to a config's certificate.
enum class Coverage : std::uint8_t { covered, unchecked, ruled_out };

/// Null if the certificate has no range for that quantity.
const stored::Range* find_range(const stored::Certificate& certificate, const stored::Quantity& quantity);

/// Null covers nothing. It takes no lock and allocates nothing.
Coverage coverage_of(const stored::Certificate* certificate, Arguments arguments);

/// Notes that a config has passed its check on these arguments.
void note_pass(stored::Record& record, const std::string& config_json, Arguments arguments);

/// Notes that it has failed. A kernel's config that has never passed is rejected outright. Any other is ruled
/// out for values that are no more divisible, or no nearer in size, than those that were new to it.
void note_failure(stored::Record& record, stored::Trial failure, Arguments arguments);

/// Adds all that another copy of the record has certified.
void merge_certificates(stored::Record& record, const stored::Record& other);

/// A `require` directive that keeps `config` from these arguments and from no launch that `certificate`
/// covers.
std::string requirement_against(const stored::Certificate& certificate, const Config& config,
                                const frontend::Definition& definition, Arguments arguments);

}  // namespace hone::detail
