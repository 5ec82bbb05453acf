// Each subcommand is one file, which adds its flags and its action to the program. An action
// reports failure by throwing: UsageError for a wrong command line, anything else otherwise.
#pragma once

#include <CLI/CLI.hpp>

namespace hone::cli {

void add_run_command(CLI::App& program);
void add_tune_command(CLI::App& program);
void add_build_command(CLI::App& program);
void add_cache_command(CLI::App& program);
void add_doctor_command(CLI::App& program);

}  // namespace hone::cli
