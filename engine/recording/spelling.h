// A launch's arguments and variables as the NAME=VALUE words that `hone run` takes.
#pragma once

#include "engine/dispatch/overload.h"
#include "engine/recording/launch_log.h"

namespace hone::detail {

/// How much of an address's alignment can matter to that kernel, in bytes.
std::uint64_t alignment_read_by(const frontend::Definition& definition);

// With `data`, both wait for the stream, and save there the values that the kernel may read.

/// The arguments have passed through `overload`'s TableReader.
std::vector<std::string> spell_arguments(const Overload& overload, const Request& request,
                                         const LaunchLog* data);
/// Of those that the kernel reads, and that the host or another kernel has filled. It waits for the stream if
/// there are any.
std::vector<std::string> spell_variables(const Overload& overload, const Request& request,
                                         const LaunchLog* data);

}  // namespace hone::detail
