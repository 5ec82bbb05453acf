// Digests of what an op's body describes, for its records.
#pragma once

#include <string>

#include "engine/op/launch_list.h"

namespace hone::detail {

/// Of each kernel that it names, with its options and any pinned config.
cache::Digest kernels_of(const LaunchList& list);

stored::Description describe(const std::string& config_json, const LaunchList& list, const Request& request);

/// Of all that it describes for one config and these arguments, structs included.
cache::Digest work_digest(const Config& config, const LaunchList& list, const Request& request);

}  // namespace hone::detail
