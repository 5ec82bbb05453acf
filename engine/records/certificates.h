// Notes the outcomes of checks in the certificates of a record.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/records/cover.h"
#include "engine/stored/stored.h"

namespace hone::detail {

/// Notes that a config has passed its check at that shape.
void note_pass(stored::Record& record, const std::string& config_json, Shape shape);

/// Rules a config out for the launches that deviate as one has on which it failed.
void note_failure(stored::Record& record, const std::string& config_json,
                  std::span<const Cover::Deviation> deviations);

/// Puts a config among those that the tuning rejected.
void note_rejection(stored::Record& record, stored::Trial failure);

/// Adds all that another copy of the record has certified.
void merge_certificates(stored::Record& record, const stored::Record& other);

/// Checks on made-up data are stored under the complement of their config's digest, where no other process
/// looks. This exchanges the two kinds, and a second call undoes it.
void exchange_synthetic_certificates(stored::Record& record);

/// A `require` directive that keeps `config` from a launch which deviates so. Empty if none can name the
/// difference.
std::string requirement_against(std::span<const Cover::Deviation> deviations, const Config& config,
                                const frontend::Definition& definition,
                                std::span<const ArgumentData> arguments);

}  // namespace hone::detail
