// The three forms of one choice of tunables: a point of the space, a Config, and values by name.
#pragma once

#include <hone/config.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/directives/definition.h"

namespace hone::frontend {

/// For each tunable, the index of its value.
using Point = std::vector<std::uint32_t>;
using Values = std::map<std::string, Literal, std::less<>>;

Config config_at(const Definition& definition, const Point& point);
/// None if `config` is not in the declared space.
std::optional<Point> point_of(const Definition& definition, const Config& config);

/// Adds what `config` sets, which must have come from `config_at` or `pin`.
void add_values(Values& values, const Definition& definition, const Config& config);

Values default_options(const Definition& definition);
/// Throws ConfigError for an unknown option, or a value of the wrong kind. An integer that has a type of its
/// own comes as {"i64": 5}, or with "u32" or "u64".
void set_option(Values& options, const Definition& definition, std::string_view name, const Value& value);

struct Pinned {
  /// With a value for every tunable.
  Config config;
  /// What was dropped because the kernel does not know it.
  std::vector<std::string> unknown;
};

/// Fits a user's config to the kernel. Its values need not be among those declared. Throws ConfigError
/// for a value of the wrong kind, and for one that would change an option.
Pinned pin(const Definition& definition, const Values& options, const Config& config);

}  // namespace hone::frontend
