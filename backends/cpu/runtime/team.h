// The threads that help with launches.
#pragma once

namespace hone::backend::cpu {

/// As `Runtime::spread`.
void work_with_team(unsigned lanes, void (*work)(void*, unsigned), void* context);

}  // namespace hone::backend::cpu
