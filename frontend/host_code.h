// Tells a program's host code, which no kernel compiler takes, from what its kernel needs.
#pragma once

#include "frontend/unit.h"

namespace hone::frontend {

/// As long as the keyword, so that all else keeps its place.
inline constexpr std::string_view in_place_of_throw = "_Fail";

struct HostCode {
  /// For each of the unit's files, whether it holds any; with <hone/tile.cuh>, another kernel counts.
  std::vector<bool> is_in_file;
  /// For each token of `Unit::code`, whether to leave it out.
  std::vector<bool> is_left_out;
  /// The tokens `throw` of constexpr code, whose operands are left out. Each becomes `in_place_of_throw`.
  std::vector<std::size_t> throws;
  /// The variables that are kept, and that what is left out fills with `cudaMemcpyToSymbol`.
  Words filled_by_host;
  /// Stands in for what the kernel takes from headers that are left out.
  std::string preamble;
};

/// In each file that has host code, only the declarations that `needed` leads to by name are kept.
/// `kernel` is the last part of the kernel's name.
HostCode find_host_code(const Unit& unit, std::string_view kernel, Words needed);

}  // namespace hone::frontend
