// The Workload of a kernel.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/dispatch/workload.h"

namespace hone::detail {

/// `folders` and `flags` are as in Program.
std::shared_ptr<Workload> make_kernel(Runtime& runtime, frontend::Definition definition,
                                      std::vector<std::string> folders, std::vector<std::string> flags);

}  // namespace hone::detail
