// What debuggers and profilers are told of an object that has line tables.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace hone::backend::cpu {

/// Where the linker has put each section, by its name.
using Placement = std::map<std::string, std::uint64_t, std::less<>>;

struct PlacedFunction {
  std::string name;
  std::uint64_t address;
  std::uint64_t size;
};

bool has_line_tables(const std::string& object);

/// A copy of an object that has been linked, for a debugger. Its sections have their addresses, and it claims
/// to have been compiled in `folder`, which no cached object can name.
std::string debugger_copy(std::string object, const Placement& placement, const std::string& folder);

std::vector<PlacedFunction> functions_of(const std::string& object, const Placement& placement);

/// Adds the functions to /tmp/perf-PID.map, if that is safe to write.
void add_to_perf_map(const std::vector<PlacedFunction>& functions);

}  // namespace hone::backend::cpu
