// What follows from a report, for all its forms alike.
#pragma once

#include "engine/cli/report/report.h"

namespace hone::cli {

/// The winner's speed over the default config's, if both were timed.
std::optional<double> gain_of(const std::vector<Trial>& trials);

/// In units of 10^9 bytes. None without bytes or a time.
std::optional<double> gigabytes_per_second(std::uint64_t bytes, std::optional<double> time_us);

/// Sentences on what the report lacks, and on figures that could mislead.
std::vector<std::string> notes_on(const Report& report);

}  // namespace hone::cli
